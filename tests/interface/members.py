"""Turns JSON documents into a listing of their members, such as `workloads[].name: string`."""
from collections import defaultdict

TYPE_NAMES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer", float: "number",
              type(None): "null"}


def members(documents, words=(), named_by=()):
    """Every member that any of the documents has, with all the types that it takes in them.

    A member whose path ends in one of `words` holds a word that programs match on, so its values are listed too, as in
    `mode = standalone`. An item of an array that has one of the members `named_by` is listed under that member's
    value, as in `conditions[AgentReady].status`.
    """
    types = defaultdict(set)

    def visit(path, value):
        types[path].add(TYPE_NAMES[type(value)])
        if isinstance(value, dict):
            for name, member in value.items():
                # Which labels a Node has is up to the release of Kubernetes, and reasons are texts for people.
                visit(f"{path}.{'*' if path.endswith(('.labels', '.reasons')) else name}", member)
        elif isinstance(value, list):
            for item in value:
                visit(f"{path}[{_name_of(item, named_by)}]", item)
        elif value and path.endswith(tuple(f".{word}" for word in words)):
            types[f"{path} = {value}"].add(TYPE_NAMES[type(value)])

    for document in documents:
        visit("", document)
    return {path.removeprefix("."): " or ".join(sorted(names)) for path, names in types.items() if path}


def _name_of(item, named_by):
    return next((item[key] for key in named_by if isinstance(item, dict) and key in item), "")
