"""Turns specs/ into headers, argument checks, OpDefs, kernel entry points, `ops` functions and the reference page.

The build runs this before anything is compiled, so it must not import the rest of the library.
"""
