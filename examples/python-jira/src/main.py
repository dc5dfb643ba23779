"""Jira Cloud, through version 2 of its REST API, in which descriptions and comments are text."""

from typing import Any

import requests
import toolcrib
from toolcrib import Output

Json = dict[str, Any]

FIELDS = "summary,status,assignee"


def search(jql: str, limit: int) -> Output:
    found = _request("GET", "search/jql", params={"jql": jql, "maxResults": str(limit), "fields": FIELDS})
    issues = [_brief(issue) for issue in found["issues"]]
    lines = [_line(issue) for issue in issues] or ["No issue matches."]
    if found.get("nextPageToken"):
        lines.append("There are more. Narrow the query, or raise `limit`.")
    return Output("\n".join(lines), data={"issues": issues})


def show(key: str) -> Output:
    issue = _request("GET", f"issue/{key}", params={"fields": f"{FIELDS},description,comment"})
    brief, fields = _brief(issue), issue["fields"]
    parts = [_line(brief), fields.get("description") or "It has no description."]
    for said in (fields.get("comment") or {}).get("comments", []):
        parts.append(f"{_name(said.get('author'))}, {said['created'][:10]}:\n{said['body']}")
    return Output("\n\n".join(parts), data=brief)


def comment(key: str, text: str) -> str:
    added = _request("POST", f"issue/{key}/comment", body={"body": text})
    return f"Added comment {added['id']} to {key}."


def _request(method: str, path: str, params: dict[str, str] | None = None, body: Json | None = None) -> Json:
    site = toolcrib.settings()["site"]
    response = requests.request(method, f"https://{site}/rest/api/2/{path}", params=params, json=body, timeout=30)
    try:
        document: Json | None = response.json()
    except requests.JSONDecodeError:
        document = None
    if response.ok and document is not None:
        return document
    status = response.status_code
    reasons = [*(document or {}).get("errorMessages", []), *(document or {}).get("errors", {}).values()]
    message = f"{site} answered {status}. {' '.join(reasons)}".strip()
    if status in (401, 403):
        raise toolcrib.Failed(f"{message} The user can check the secret JIRA_LOGIN, which is EMAIL:API_TOKEN.")
    if status == 429 or status >= 500:
        raise toolcrib.Transient(message)
    raise {400: toolcrib.InvalidArguments, 404: toolcrib.NotFound}.get(status, toolcrib.Failed)(message)


def _brief(issue: Json) -> dict[str, str]:
    fields = issue["fields"]
    return {
        "key": issue["key"],
        "status": fields["status"]["name"],
        "summary": fields["summary"],
        "assignee": _name(fields.get("assignee")),
    }


def _line(issue: dict[str, str]) -> str:
    return "{key} [{status}] {summary} ({assignee})".format_map(issue)


def _name(person: Json | None) -> str:
    return str(person["displayName"]) if person else "nobody"
