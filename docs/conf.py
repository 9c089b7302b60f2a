"""Sphinx's settings for `make docs`. The source is the whole checkout, so a link works both there and on the site."""

import inspect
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
highlight_language = "text"  # a generative story is not Python
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # a docstring says in words what each argument takes
napoleon_use_param = False  # so that arguments which are described together stay together
# As a plain section, "Returns" is one paragraph, and what stands before a colon in it is not taken for a type.
napoleon_custom_sections = ["Returns", ("Attributes", "params_style")]

html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False
html_copy_source = False
copybutton_exclude = ".gp, .go"  # prompts and outputs


def link_pages(app, what, name, obj, options, lines):
    """Turn a docstring's mention of a page, such as docs/segment.md, into a checked link."""
    lines[:] = [re.sub(r"\b(docs/[\w/]+)\.md", r":doc:`/\1`", line) for line in lines]


def join_hyphens(app, what, name, obj, options, lines):
    """Napoleon puts two hyphens after an argument's name, and leaves it to smart quotes to make a dash of them."""
    lines[:] = [line.replace("** -- ", "** \N{EN DASH} ") for line in lines]


def show_settings(app, what, name, obj, options, signature, returns):
    """A model's `__new__` takes anything, to catch misspelt settings. Show what its `__init__` takes."""
    if signature != "(*arguments, **settings)":
        return None
    _, *settings = inspect.signature(obj.__init__).parameters.values()
    return str(inspect.Signature([x.replace(annotation=x.empty) for x in settings])), None


def setup(app):
    app.connect("autodoc-process-signature", show_settings)
    app.connect("autodoc-process-docstring", join_hyphens)
    app.connect("autodoc-process-docstring", link_pages)
