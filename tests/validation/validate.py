"""Fits configs/sites/ to the published measurements, and rewrites docs/validation.md and errors.tsv.

Name sites to refit only those. A table that needs the results of any other keeps its present rows,
unless the last run has left those results.
"""

import re
import subprocess
import sys

from cases import FITTED_UP_TO, INFINIBAND_SITES, SITES
from check_errors import write_record
from runs import ROOT, WORK, calibrate, compare, logs_of
from tables import TABLES, plot_held_out


def refit(site: str) -> None:
    logs = logs_of(site)
    most = max(log.nodes for log in logs)
    (WORK / f"{site}.base.csv").write_text(compare(f"{site}-base", logs))
    seconds = 0.0
    if smaller := [log for log in logs if log.nodes <= FITTED_UP_TO.get(site, most - 1)]:
        blind = WORK / f"{site}.yaml"
        seconds = calibrate(site, smaller, blind)
        held_out = compare(str(blind), [log for log in logs if log.nodes == most], "--range")
        (WORK / f"{site}.held-out.csv").write_text(held_out)
    shipped = ROOT / f"configs/sites/{site}.yaml"
    seconds = max(seconds, calibrate(site, logs, shipped))
    (WORK / f"{site}.all.csv").write_text(compare(str(shipped), logs))
    (WORK / f"{site}.seconds").write_text(f"{seconds:.0f}")


def have_results(sites: list[str]) -> bool:
    return all((WORK / f"{site}.seconds").exists() for site in sites)


def rewritten(part: re.Match[str]) -> str:
    sites, table = TABLES[part[2]]
    return part[1] + table(sites) + part[3] if have_results(sites) else part[0]


def main() -> None:
    wanted = sys.argv[1:] or SITES
    if unknown := set(wanted) - set(SITES):
        sys.exit(f"{', '.join(sorted(unknown))}: the sites are {', '.join(SITES)}.")
    WORK.mkdir(parents=True, exist_ok=True)
    for site in wanted:
        print(f"validate: {site}", file=sys.stderr, flush=True)
        refit(site)
    page = ROOT / "docs/validation.md"
    page.write_text(re.sub(r"(<!-- (\S+) -->\n).*?(<!-- end -->)", rewritten, page.read_text(), flags=re.S))
    if have_results(INFINIBAND_SITES):
        plot_held_out()
    # The presets are part of the program, so the new fits need a new build.
    subprocess.run([ROOT / "dev", "run", "--version"], stdout=subprocess.DEVNULL, check=True)
    write_record()


if __name__ == "__main__":
    main()
