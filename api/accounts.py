"""Which account on this machine has made a connection to loopback.

A proxy can be set up so that its requests read exactly like a person's. What gives it away is the
account that it runs under.
"""

import os
import pwd
import socket
import struct
from functools import cache

Address = tuple[str, int]

#: What Linux distributions and systemd keep for services. `nobody` is in the second.
SERVICE_UIDS = (range(1, 1000), range(60_001, 65_536))

# From sock_diag(7): a netlink header and inet_diag_req_v2, the socket's id, and inet_diag_msg.
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, _ANY = 4, 20, 1, -1
_QUESTION = struct.Struct("=IHH8xBB2xi")
_SOCKET_ID = struct.Struct("!HH16s16s4xq")
_ANSWER = struct.Struct("=4xH74xII")


def person_calling(client: Address, server: Address) -> str | None:
    """The account's name, or None if it is a service's. Ours, where the system does not say."""
    try:
        uid = _owner(client, server)
    except OSError:
        uid = os.getuid()
    if uid is None or (uid != os.getuid() and any(uid in uids for uids in SERVICE_UIDS)):
        return None
    return _name(uid)


def _owner(client: Address, server: Address) -> int | None:
    """Asks for the one socket. /proc/net/tcp, which psutil reads, takes 400 times as long."""
    if not hasattr(socket, "AF_NETLINK"):
        raise OSError("Only Linux tells.")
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
    if kind != _SOCK_DIAG_BY_FAMILY:
        raise OSError("The other end is outside this kernel, as Windows is to WSL.")
    return uid if inode else None  # A socket that was closed passes for root's.


@cache
def _name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:  # A container may run under an id that has no name.
        return f"user {uid}"
