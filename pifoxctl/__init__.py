"""The PiFox command line and Python client.

Every command pays for what it imports, so modules here import `typing` only under
`TYPE_CHECKING`, and all else that is slow only where it is used.
"""

from pifoxd.common.protocol import PROTOCOL, VERSION

__version__ = VERSION
__all__ = ["PROTOCOL", "Client", "NotRunning", "PifoxError", "Result", "ToolFailed", "__version__"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pifoxctl.client import Client, Result
    from pifoxctl.errors import NotRunning, PifoxError, ToolFailed
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'pifoxctl' has no attribute {name!r}")
        from pifoxctl import client, errors

        return getattr(errors, name, None) or getattr(client, name)
