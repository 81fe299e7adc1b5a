"""The examples in the docstrings and the manual work as they are written."""

import doctest
import inspect
import re
import shutil

import sparsewarp as sw


def public(holder, name="sparsewarp"):
    """Every public module, class, function and method, with its full name."""
    yield name, holder
    if inspect.ismodule(holder):
        members = holder.__all__
    else:
        members = [member for member in vars(holder) if member[0] != "_"] * inspect.isclass(holder)
    for member in members:
        found = getattr(holder, member)
        if (
            inspect.ismodule(found)
            or inspect.isclass(found)
            or inspect.isfunction(found)
            or inspect.ismethod(found)
        ):
            yield from public(found, f"{name}.{member}")


def check_examples(name, text):
    examples = doctest.DocTestParser().get_doctest(text, {"sw": sw}, name, None, None)
    report = []
    flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    outcome = doctest.DocTestRunner(verbose=False, optionflags=flags).run(
        examples, out=report.append
    )
    assert not outcome.failed, "".join(report)
    return outcome.attempted


def test_the_docstrings():
    assert sum(check_examples(name, found.__doc__ or "") for name, found in public(sw)) > 10


def test_the_manual(root, tmp_path, monkeypatch):
    """Its `pycon` blocks are one session, and so are its `python` blocks."""
    shutil.copytree(root / "samples", tmp_path / "samples")
    monkeypatch.chdir(tmp_path)
    text = (root / "docs/python.md").read_text("utf-8")
    sessions = re.findall(r"^```pycon\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert check_examples("docs/python.md", "\n".join(sessions)) > 10
    for page in ["docs/python.md", "README.md"]:
        text, names = (root / page).read_text("utf-8"), {"__name__": "__main__"}
        for block in re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            exec(compile(block, page, "exec"), names)
