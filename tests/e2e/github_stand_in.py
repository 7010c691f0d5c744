"""The part of GitHub's REST API that keeps comments on one pull request, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

REPOSITORY, PULL_REQUEST = "owner/project", 7
BOT = {"login": "github-actions[bot]", "type": "Bot"}
PERSON = {"login": "maintainer", "type": "User"}
# Each token's user, and whether it may write.
TOKENS = {"workflow": (BOT, True), "fork": (BOT, False), "personal": (PERSON, True)}
COMMENTS = f"/repos/{REPOSITORY}/issues/{PULL_REQUEST}/comments"
FORKED = {
    "number": PULL_REQUEST,
    "head": {"label": "guest:fix&more", "sha": "abc", "repo": {"full_name": "guest/fork"}},
}
REFUSED = 403, {"message": "Resource not accessible by integration"}


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.links = None
        status, body = self.route(urlsplit(self.path))
        encoded = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json; charset=utf-8")
        self.send_header("Content-Length", str(len(encoded)))
        if self.links:
            self.send_header("Link", self.links)
        self.end_headers()
        self.wfile.write(encoded)

    do_GET = do_POST = do_PATCH = answer

    def route(self, url):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        token = self.headers.get("Authorization", "").rpartition(" ")[2]
        if token not in TOKENS:
            return 401, {"message": "Bad credentials"}
        user, writes = TOKENS[token]
        if self.command != "GET":
            return self.write(url.path, user, json.loads(sent)["body"]) if writes else REFUSED
        if url.path == "/user":
            return REFUSED if user is BOT else (200, user)
        if url.path == f"/repos/{REPOSITORY}/pulls":
            return 200, [FORKED] if parse_qs(url.query)["head"] == [FORKED["head"]["label"]] else []
        return self.page(parse_qs(url.query)) if url.path == COMMENTS else (404, {"message": "Not Found"})

    def page(self, query):
        size, number = min(100, int(query.get("per_page", [30])[0])), int(query.get("page", [1])[0])
        if number == self.server.broken_page:
            return 502, {"message": "Server Error"}
        if number * size < len(self.server.comments):
            self.links = f'<{self.server.url}{COMMENTS}?per_page={size}&page={number + 1}>; rel="next"'
        return 200, self.server.comments[(number - 1) * size : number * size]

    def write(self, path, user, body):
        if len(body) > 65_536:
            return 422, {"message": "Validation Failed"}
        if (self.command, path) == ("POST", COMMENTS):
            return 201, self.server.add(user, body)
        for comment in self.server.comments:
            if (self.command, path) == ("PATCH", f"/repos/{REPOSITORY}/issues/comments/{comment['id']}"):
                comment["body"] = body
                return 200, comment
        return 404, {"message": "Not Found"}

    def log_message(self, *_):
        pass


class GitHub(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.comments, self.broken_page = [], None
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def add(self, user, body):
        # Real ids are past 32 bits, where a careless filter prints an exponent.
        self.comments.append({"id": 5_000_000_000 + len(self.comments), "user": user, "body": body})
        return self.comments[-1]
