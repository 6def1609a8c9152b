"""The files in which a release's interface is pinned, and the comparison with them."""
from pathlib import Path

FOLDER = Path(__file__).parent


def releases():
    return sorted(path.parent for path in FOLDER.glob("*/commands.txt"))


def subjects(release):
    return sorted(str(path.relative_to(release).with_suffix("")) for path in release.rglob("*.txt"))


def read(release, subject):
    return dict(line.rsplit(": ", 1) for line in (release / f"{subject}.txt").read_text().splitlines())


def write(release, subject, listing):
    path = release / f"{subject}.txt"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{name}: {kind}\n" for name, kind in sorted(listing.items())))


def breaches(pinned, found):
    """A sentence for each pinned name that is missing or has another type. What has been added is no breach."""
    return [f"{name} was {kind}, and is {found.get(name, 'missing')}"
            for name, kind in pinned.items() if found.get(name) != kind]
