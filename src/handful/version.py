"""The release number, written once."""

__version__ = "0.2.1"
