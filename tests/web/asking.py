"""Plain HTTP to a unit that a test has started."""

import http.client
import json
from contextlib import closing
from typing import NamedTuple
from urllib.parse import urlencode

from enose.cli.client import Client


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    data: bytes

    @property
    def json(self):
        return json.loads(self.data)


def connect(folder):
    return http.client.HTTPConnection("127.0.0.1", Client(folder).address()[0], timeout=60)


def ask(folder, path, body=None, headers=None, **query):
    """With the token, unless `headers` sets Authorization to something else, or to None."""
    headers = {"Authorization": f"Bearer {Client(folder).address()[1]}"} | (headers or {})
    given = {name: value for name, value in headers.items() if value is not None}
    data = json.dumps(body) if isinstance(body, dict) else body
    with closing(connect(folder)) as connection:
        url = f"{path}?{urlencode(query)}" if query else path
        connection.request("GET" if body is None else "POST", url, data, given)
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read())
