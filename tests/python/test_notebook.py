import nbclient
import nbformat
from traitlets.config import Config

from support import SOURCE


def test_example_notebook_sizes_a_fabric():
    notebook = nbformat.read(SOURCE / "docs/size_a_fabric.ipynb", as_version=4)
    # At a taper of 3, the uplinks carry a third of what an alltoall's NICs can send.
    notebook.cells.append(nbformat.v4.new_code_cell("assert choice['alltoall'] == 1 < choice['allreduce']"))
    nbclient.execute(notebook, config=Config({"KernelManager": {"transport": "ipc"}}))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output.text for output in outputs if "CollsimWarning" in output.get("text", "")]
    assert any("<iframe" in output.get("data", {}).get("text/html", "") for output in outputs)
    assert any("image/png" in output.get("data", {}) for output in outputs)
