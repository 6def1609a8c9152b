"""The NodeResourceTopology's CRD, which a cluster has only while a test asks for it."""
import contextlib
from pathlib import Path

import yaml

from .api import CRDS
from .wait import until

NRTS = "/apis/topology.node.k8s.io/v1alpha2/noderesourcetopologies"
NRT_CRD = f"{CRDS}/noderesourcetopologies.topology.node.k8s.io"
OUR_DEFINITION = Path(__file__).with_name("nrt_crd.yaml")


@contextlib.contextmanager
def nrt_crd_installed(api, definition=OUR_DEFINITION):
    """Its objects go with it."""
    api.create(CRDS, yaml.safe_load(definition.read_text()))
    try:
        until(lambda: api.get(NRTS), "the CRD")
        yield
    finally:
        api.delete(NRT_CRD)
        until(lambda: not api.get(NRT_CRD), "the CRD to go")
