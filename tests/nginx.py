"""A real nginx on a free port."""

import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.servers import wait_for
from tests.support import require

CONFIGURATION = """
daemon off; master_process off; pid pid; events {{}}
http {{
    access_log off;
    types {{ text/html html; text/css css; text/javascript js; application/json json; }}
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    server {{ listen 127.0.0.1:{port}; {server} }}
}}
"""


@contextmanager
def nginx(folder, server):
    """The URL of an nginx whose `server` block has the given text. Includes are in `folder`."""
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    require(program, "nginx is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    configuration = folder / "nginx.conf"
    configuration.write_text(CONFIGURATION.format(port=port, server=server))
    with subprocess.Popen([program, "-p", folder, "-c", configuration, "-e", "stderr"]) as process:
        try:
            wait_for(lambda: (folder / "pid").exists() or process.poll() is not None)
            assert process.poll() is None, "nginx refused its configuration"
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
