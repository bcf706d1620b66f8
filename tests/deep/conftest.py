import pytest


@pytest.fixture(scope="module")
def torch():
    """On one thread, as tests run side by side; and with no clock, so that a busy machine trains the same model."""
    torch = pytest.importorskip("torch", reason="needs the extra deep")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rowcast.training.pipeline._FITTING_SHARE", 1000)
        yield torch
    torch.set_num_threads(threads)
