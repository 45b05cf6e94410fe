"""Stand-ins for language models, and for a server on loopback."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# Ways to write the move `{}`.
REPLY_FORMS = [
    "{}",
    "I see a pair.\n\n{}\n",
    "<think>Maybe d, or\nb4</think>{}",
    "Not k.\nk\n</think>\n\n{}",
    "So: <answer>{}</answer>",
    "That gives $\\boxed{{{}}}$.",
    "I play [{}] now.",
    "Move: {}",
    "Thought: k is bad.\nACTION: {}",
    "**Final Answer:** {}.",
    "The best is **{}**, I think.",
    "I would type `{}` here.",
    "```text\n{}\n```",
]


def listed_moves(messages):
    return messages[-1]["content"].rpartition("Legal moves: ")[2].split(", ")


def first_listed(messages):
    return f"Move: {listed_moves(messages)[0]}"


class Scripted:
    """Gives its replies in order, and keeps what it was asked."""

    def __init__(self, replies):
        self._replies, self.asked = iter(replies), []

    def __call__(self, messages):
        self.asked.append(messages)
        return next(self._replies)


def completion(reply, finish_reason="stop"):
    message = {"role": "assistant", "content": reply}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}


@contextlib.contextmanager
def stand_in_server(respond):
    """The address of a server that answers with `respond(request, headers) -> (status, body)`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, body = respond(request, self.headers)
            content = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
