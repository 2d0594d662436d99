"""Whether a connection to loopback was made by the account that runs the server.

It asks Linux for the one socket. psutil lists them all, which takes several hundred times as long.
"""

import os
import pwd
import socket
import struct
from functools import cache

Address = tuple[str, int]

# From sock_diag(7): a netlink header and inet_diag_req_v2, the socket's id, and inet_diag_msg.
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, _ANY = 4, 20, 1, -1
_QUESTION = struct.Struct("=IHH8xBB2xi")
_SOCKET_ID = struct.Struct("!HH16s16s4xq")
_ANSWER = struct.Struct("=4xH74xII")


def is_own_account(client: Address, server: Address) -> bool:
    """False whenever the system does not say so."""
    try:
        return _owner(client, server) == os.geteuid()
    except OSError:
        return False


def can_tell_accounts() -> bool:
    """Found by trying: some sandboxes on Linux do not tell either."""
    try:
        with (
            socket.create_server(("127.0.0.1", 0)) as listener,
            socket.create_connection(listener.getsockname()) as client,
        ):
            return is_own_account(client.getsockname(), listener.getsockname())
    except OSError:
        return False


@cache
def own_name() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:  # A container may run under an id that has no name.
        return f"user {os.geteuid()}"


def _owner(client: Address, server: Address) -> int | None:
    if not hasattr(socket, "AF_NETLINK"):
        return None
    family = socket.AF_INET6 if ":" in client[0] else socket.AF_INET
    hosts = (socket.inet_pton(family, host) for host, _ in (client, server))
    size = _QUESTION.size + _SOCKET_ID.size
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        kernel.send(
            _QUESTION.pack(
                size, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, family, socket.IPPROTO_TCP, _ANY
            )
            + _SOCKET_ID.pack(client[1], server[1], *hosts, _ANY)
        )
        kind, uid, inode = _ANSWER.unpack_from(kernel.recv(1024).ljust(_ANSWER.size))
    # A socket that was closed has no inode, and passes for root's.
    return uid if kind == _SOCK_DIAG_BY_FAMILY and inode else None
