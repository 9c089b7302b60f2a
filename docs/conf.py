"""Sphinx's settings for `make docs`. The source is the whole checkout, so a link works both there and on the site."""

import re
from importlib import metadata

project = "stickzoo"
release = metadata.version(project)

extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    "sphinx_external_toc",
    "sphinxcontrib.programoutput",
]
include_patterns = ["*.md", "docs/**", "notebooks/*.ipynb"]
external_toc_path = "docs/contents.yml"
nitpicky = True
myst_heading_anchors = 3
smartquotes = False  # they would turn an option's two hyphens into a dash
nb_execution_mode = "off"  # notebooks are stored with their outputs, and `make examples` runs them

default_role = "code"
autodoc_default_options = {"members": True, "inherited-members": "object, tuple, float, DataFrame, BaseException"}
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # a docstring says in words what each argument takes
napoleon_use_ivar = True
napoleon_use_rtype = False

html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False
html_copy_source = False
copybutton_exclude = ".gp, .go"  # prompts and outputs


def link_pages(app, what, name, obj, options, lines):
    """Turn a docstring's mention of a page, such as docs/segment.md, into a checked link."""
    lines[:] = [re.sub(r"\b(docs/[\w/]+)\.md", r":doc:`/\1`", line) for line in lines]


def setup(app):
    app.connect("autodoc-process-docstring", link_pages)
