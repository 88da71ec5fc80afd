"""Fits configs/sites/ to the published measurements, and rewrites docs/validation.md and errors.tsv.

Name sites to refit only those. The others keep their results from the last run.
"""

import re
import subprocess
import sys

from cases import SITES
from check_errors import write_record
from runs import ROOT, WORK, calibrate, compare, logs_of
from tables import TABLES, plot_held_out


def refit(site: str) -> None:
    logs = logs_of(site)
    most = max(log.nodes for log in logs)
    (WORK / f"{site}.base.csv").write_text(compare(f"{site}-base", logs))
    blind = WORK / f"{site}.yaml"
    seconds = calibrate(site, [log for log in logs if log.nodes < most], blind)
    held_out = compare(str(blind), [log for log in logs if log.nodes == most], "--range")
    (WORK / f"{site}.held-out.csv").write_text(held_out)
    shipped = ROOT / f"configs/sites/{site}.yaml"
    seconds = max(seconds, calibrate(site, logs, shipped))
    (WORK / f"{site}.all.csv").write_text(compare(str(shipped), logs))
    (WORK / f"{site}.seconds").write_text(f"{seconds:.0f}")


def main() -> None:
    wanted = sys.argv[1:] or SITES
    if unknown := set(wanted) - set(SITES):
        sys.exit(f"{', '.join(sorted(unknown))}: the sites are {', '.join(SITES)}.")
    WORK.mkdir(parents=True, exist_ok=True)
    for site in SITES:
        if site in wanted or not (WORK / f"{site}.seconds").exists():
            print(f"validate: {site}", file=sys.stderr, flush=True)
            refit(site)
    page = ROOT / "docs/validation.md"
    marked = r"(<!-- (\S+) -->\n).*?(<!-- end -->)"
    page.write_text(re.sub(marked, lambda part: part[1] + TABLES[part[2]]() + part[3], page.read_text(), flags=re.S))
    plot_held_out()
    # The presets are part of the program, so the new fits need a new build.
    subprocess.run([ROOT / "dev", "run", "--version"], stdout=subprocess.DEVNULL, check=True)
    write_record()


if __name__ == "__main__":
    main()
