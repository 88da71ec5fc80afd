"""Which system is compared with which measurements."""

from dataclasses import dataclass

from runs import Log, Point, compare, logs_of, points_in

KIB = 1 << 10
MIB = 1 << 20

INFINIBAND_SITES = [
    "abci-a100-hdr",
    "abci-v100-edr",
    "azure-ndv2-edr",
    "cirrus-fdr",
    "coreweave-gb200-nvl72",
    "fulhame-edr-ud",
    "h100-10node-400g",
    "leonardo-hdr",
    "marenostrum5-h100-ndr200",
    "mit-b200-ndr",
    "together-b200-ndr-b",
]
OTHER_SITES = ["alps-gh200-slingshot", "polaris-a100-slingshot", "aws-hpc6a-efa", "aws-p5-h100-efa"]
SITES = INFINIBAND_SITES + OTHER_SITES
# The most nodes that the held-out fit sees, if it leaves out more than the largest job.
FITTED_UP_TO = {"alps-gh200-slingshot": 8}


@dataclass(frozen=True)
class Case:
    system: str
    data: str
    prefix: str = ""  # of the logs' names
    most_nodes: int = 1 << 30

    def logs(self) -> list[Log]:
        return [log for log in logs_of(self.data) if log.name.startswith(self.prefix) and log.nodes <= self.most_nodes]

    def is_trusted(self, point: Point) -> bool:
        """False for the rows that the index warns of."""
        if self.data == "h100-2node-400g" and point.nodes == 2:
            return point.size <= 4 * KIB or point.size >= 512 * MIB
        return "superbench" not in point.log or point.size >= 16 * MIB

    def points(self) -> list[Point]:
        return [point for point in points_in(compare(self.system, self.logs())) if self.is_trusted(point)]


PRESETS = [
    Case("dgx-a100", "hgx-single-node", "a100"),
    Case("dgx-a100", "azure-ndv4-a100-hdr", "nccl"),
    Case("dgx-h100", "hgx-single-node", "h100"),
    Case("dgx-h100", "h100-10node-400g", "nccl"),
    Case("dgx-h100", "h100-2node-400g"),
    Case("dgx-b200", "mit-b200-ndr"),
    Case("dgx-b200", "together-b200-ndr-b"),
    Case("gb200-nvl72", "coreweave-gb200-nvl72"),
    # Larger runs on these two sites cross RoCE.
    Case("gb200-nvl72", "oci-gb200-nvl72", most_nodes=18),
    Case("gb300-nvl72", "oci-gb300-roce", most_nodes=18),
    Case("gh200-slingshot", "alps-gh200-slingshot"),
    Case("aws-p5", "aws-p5-h100-efa"),
]
