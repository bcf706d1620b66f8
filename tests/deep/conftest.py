import pytest


@pytest.fixture(scope="module")
def torch():
    """On one thread, as tests run side by side."""
    torch = pytest.importorskip("torch", reason="needs the extra deep")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield torch
    torch.set_num_threads(threads)
