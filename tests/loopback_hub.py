"""As much of the Hub's protocol as the real client needs to push and pull, served on loopback."""

import base64
import contextlib
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

_REPO = r"(?P<name>[^/]+/[^/]+)"


@dataclass
class Repository:
    private: bool
    branches: dict = field(default_factory=lambda: {"main": "0" * 40})
    commits: dict = field(default_factory=lambda: {"0" * 40: {}})

    def files(self, revision="main"):
        return self.commits[self.branches.get(revision, revision)]


class LoopbackHub(ThreadingHTTPServer):
    token = "the-right-token"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def add(self, name, files):
        self.repositories[name] = Repository(private=False, commits={"0" * 40: files})

    @contextlib.contextmanager
    def serving(self):
        self.repositories, self.large_files, self.requests, self.read_only = {}, {}, [], set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield
        finally:
            self.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append(f"{self.command} {path}")
        # Datasets and models share one set of names here.
        path = path.replace("/api/datasets/", "/api/models/").removeprefix("/datasets")
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        for pattern, action in self.routes.items():
            if match := re.fullmatch(pattern, f"{self.command.replace('HEAD', 'GET')} {path}"):
                parts = match.groupdict()
                return self.refusal(parts.get("name"), parts.get("revision")) or action(self, **parts)
        self.reply({"error": "No such route"}, 404)

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def refusal(self, name, revision):
        is_owner = self.headers.get("Authorization") == f"Bearer {self.server.token}"
        self.repository = repository = self.server.repositories.get(name)
        if self.command == "POST" and not is_owner:
            return self.reply({"error": "Invalid credentials"}, 401)
        if self.command == "POST" and name in self.server.read_only:
            return self.reply({"error": "Read access only"}, 403)
        if name and (repository is None or (repository.private and not is_owner)):
            return self.reply({"error": "Repository not found"}, 404 if is_owner else 401, error="RepoNotFound")
        if revision and revision not in repository.branches | repository.commits:
            return self.reply({"error": "No such revision"}, 404, error="RevisionNotFound")
        self.commit = revision and repository.branches.get(revision, revision)

    def reply(self, content, status=200, error=None):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        headers = {
            "Content-Length": len(content),
            "ETag": f'"{hashlib.sha256(content).hexdigest()}"',
            "X-Repo-Commit": getattr(self, "commit", None),
            "X-Error-Code": error,
            "Content-Type": "application/json" if status >= 400 else None,
        }
        self.send_response(status)
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)
        return True

    def log_message(self, *parts):
        pass

    def create(self):
        asked = json.loads(self.body)
        name = f"{asked.get('organization') or 'user'}/{asked['name']}"
        status = 409 if name in self.server.repositories else 200
        private = bool(asked.get("private")) or asked.get("visibility") == "private"
        self.server.repositories.setdefault(name, Repository(private))
        self.reply({"url": f"{self.server.url}/{name}"}, status)

    def branch(self, name, branch):
        self.repository.branches.setdefault(branch, self.repository.branches["main"])
        self.reply({})

    def preupload(self, name, revision):
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {path: "lfs" if path.endswith(".safetensors") else "regular" for path in paths}
        self.reply({"files": [{"path": path, "uploadMode": modes[path], "shouldIgnore": False} for path in paths]})

    def large_batch(self, name):
        objects = json.loads(self.body)["objects"]
        for item in objects:
            item["actions"] = {"upload": {"href": f"{self.server.url}/large/{item['oid']}"}}
        self.reply({"transfer": "basic", "objects": objects})

    def large_upload(self, oid):
        self.server.large_files[oid] = self.body
        self.reply({})

    def make_commit(self, name, revision):
        files = dict(self.repository.files(revision))
        for line in map(json.loads, self.body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                files[value["path"]] = self.server.large_files[value["oid"]]
            elif line["key"] == "deletedFile":
                del files[value["path"]]
        commit = hashlib.sha1(self.commit.encode() + self.body).hexdigest()
        self.repository.commits[commit], self.repository.branches[revision] = files, commit
        self.reply({"commitUrl": f"{self.server.url}/{name}/commit/{commit}", "commitOid": commit})

    def info(self, name, revision):
        siblings = [{"rfilename": path} for path in self.repository.files(revision or "main")]
        commit = self.commit or self.repository.branches["main"]
        self.reply({"id": name, "sha": commit, "private": self.repository.private, "siblings": siblings})

    def tree(self, name, revision, folder):
        if folder:
            return self.reply({"error": "No such folder"}, 404, error="EntryNotFound")
        files = self.repository.files(revision).items()
        self.reply([{"type": "file", "path": path, "size": len(data), "oid": path} for path, data in files])

    def paths_info(self, name, revision):
        asked, files = parse_qs(self.body.decode())["paths"], self.repository.files(revision)
        self.reply(
            [{"type": "file", "path": one, "size": len(files[one]), "oid": one} for one in asked if one in files]
        )

    def download(self, name, revision, path):
        if path not in self.repository.files(revision):
            return self.reply({"error": "No such file"}, 404, error="EntryNotFound")
        self.reply(self.repository.files(revision)[path])

    routes = {
        "POST /api/repos/create": create,
        "POST /api/validate-yaml": lambda self: self.reply({}),
        f"POST /api/models/{_REPO}/branch/(?P<branch>.+)": branch,
        f"POST /api/models/{_REPO}/preupload/(?P<revision>.+)": preupload,
        f"POST /api/models/{_REPO}/commit/(?P<revision>.+)": make_commit,
        rf"POST /{_REPO}\.git/info/lfs/objects/batch": large_batch,
        f"POST /api/models/{_REPO}/paths-info/(?P<revision>.+)": paths_info,
        "PUT /large/(?P<oid>.+)": large_upload,
        f"GET /api/models/{_REPO}(?:/revision/(?P<revision>.+))?": info,
        f"GET /api/models/{_REPO}/tree/(?P<revision>[^/]+)(?P<folder>/.+)?": tree,
        f"GET /{_REPO}/resolve/(?P<revision>[^/]+)/(?P<path>.+)": download,
    }
