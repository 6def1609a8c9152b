"""The Helm chart, and the plain files that are rendered from it. Run as a module, it writes them."""
import subprocess

from . import programs

PACKAGING = programs.PROJECT / "packaging"
CHART = PACKAGING / "chart"
NOTICE = "# Rendered from the chart by `./dev manifest`. "


def render(*arguments, release="cnr-agent"):
    return subprocess.run([programs.helm(), "template", release, CHART, "--namespace=kube-system", *arguments],
                          check=True, stdout=subprocess.PIPE, text=True).stdout


def plain_files():
    role = render("--set=publishNrt=true", "--show-only=templates/role.yaml").partition("role.yaml\n")[2]
    reader = render("--show-only=templates/reader.yaml").partition("reader.yaml\n")[2]
    return {PACKAGING / "reader.yaml": f"{NOTICE}\n{reader}".replace(" \n", "\n"),
            PACKAGING / "cnr-agent.yaml": f"{NOTICE}It has the chart's defaults, and no CRD.\n{render()}",
            PACKAGING / "rbac.yaml": f"{NOTICE}Bind it to the user that an agent runs as.\n{role}"}


if __name__ == "__main__":
    for path, text in plain_files().items():
        path.write_text(text)
