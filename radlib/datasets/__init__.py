"""Download the public datasets that the book uses.

Each dataset has a manifest in data_manifest/datasets, with its addresses, checksums and licence.
It also has a module here, whose ``make(store, folder)`` turns the source's files into the dataset.
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
