"""Pins the interface of the binary under test, in a new folder that is named after its version."""
from harness.agent import cli
from harness.cluster import temporary_cluster

from . import pins, survey

release = pins.FOLDER / cli("version").stdout.split()[-1]
if release.exists():
    raise SystemExit(f"{release} exists, and a release's pins are never changed; raise the version first")
with temporary_cluster() as cluster:
    folder = cluster.folder / "interface"
    folder.mkdir()
    listings = {subject: observe(folder) for subject, observe in survey.SUBJECTS_WITHOUT_A_CLUSTER.items()}
    listings |= survey.observe_on_a_node(cluster, folder)
for subject, listing in listings.items():
    pins.write(release, subject, listing)
print(f"{sum(map(len, listings.values()))} names are pinned in {release}")
