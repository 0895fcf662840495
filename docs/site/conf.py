"""The Sphinx configuration. scripts/build_site.py assembles the sources that it applies to."""

import tdalab

project = "tdalab"
release = tdalab.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc", "numpydoc"]

# GitHub's Markdown, so that the pages need no syntax of their own.
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 6
smartquotes = False  # would turn the -- of an option into a dash
highlight_language = "none"  # for a fenced block that names no language
nb_execution_mode = "off"
nb_merge_streams = True

default_role = "py:obj"
add_module_names = False
autodoc_member_order = "groupwise"
autodoc_preserve_defaults = True
autodoc_typehints = "none"  # the docstrings give the types, with shapes
autodoc_inherit_docstrings = False
# scikit-learn generates these methods, and their docstrings link to labels of its own site.
autodoc_default_options = {
    "exclude-members": ",".join(
        f"set_{method}_request" for method in ("fit", "predict", "score", "transform")
    )
}
numpydoc_show_class_members = False
numpydoc_class_members_toctree = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"tdalab {release}"
html_copy_source = False
html_show_copyright = False
html_static_path = ["static"]
html_css_files = ["site.css"]
