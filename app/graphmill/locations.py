"""Where a server leaves its address and first key, for clients on the same machine to find."""

from pathlib import Path

DEFAULT_DATA_DIR = Path("graphmill-data")
ADMIN_KEY_FILE = "admin.key"
URL_FILE = "server.url"
