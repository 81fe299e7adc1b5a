import re


def test_the_examples_that_need_a_cluster(root):
    """They are the `py` blocks."""
    text = (root / "docs/python.md").read_text("utf-8")
    names = {}
    for block in re.findall(r"^```py\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        exec(compile(block, "docs/python.md", "exec"), names)
    assert names["ranks"].idxmax() == "bob"
    assert names["fit"].signal.nonzero()[0].tolist() == [7]
