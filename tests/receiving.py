"""A web server that keeps what is posted to it."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


class Receiver(HTTPServer):
    """It answers with `statuses` in turn, and then with 204."""

    request_queue_size = 64

    def __init__(self, statuses=()):
        super().__init__(("127.0.0.1", 0), _Keeper)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.statuses, self.posts = iter(statuses), []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Keeper(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.posts.append(
            (self.headers, self.rfile.read(int(self.headers["Content-Length"])))
        )
        self.send_response(next(self.server.statuses, 204))
        self.send_header("Location", self.server.url)
        self.end_headers()

    def log_message(self, *_):
        pass
