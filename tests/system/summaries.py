"""Reads a run's summary."""


def warnings_in(summary):
    """The texts of its warnings by their kinds, without the one that a test's ranks share a GPU."""
    texts = {}
    for warning in summary["warnings"]:
        if warning["kind"] != "shared_gpu":
            texts[warning["kind"]] = f"{texts.get(warning['kind'], '')}{warning['text']}\n"
    return texts
