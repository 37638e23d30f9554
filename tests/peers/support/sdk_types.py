"""Checks request bodies against the types in a vendor's SDK: sdk_types.py API FILE.

FILE holds a JSON list of bodies. Prints one line for each that does not fit, and then exits with 1.
"""

import json
import sys

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from pydantic import ConfigDict, TypeAdapter


def request_type(api):
    if api == "anthropic":
        from anthropic.types.message_create_params import MessageCreateParamsStreaming

        return MessageCreateParamsStreaming
    if api == "openai":
        from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

        return ResponseCreateParamsStreaming
    from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

    return CompletionCreateParamsStreaming


def closed_schema(of_type):
    """Pydantic itself would pass over unknown keys, and checks an Iterable only once it is read."""
    schema = TypeAdapter(list[of_type], config=ConfigDict(arbitrary_types_allowed=True)).json_schema()
    for definition in schema["$defs"].values():
        if "properties" in definition:
            definition["additionalProperties"] = False
    return {**schema["items"], "$defs": schema["$defs"]}


def main(api, file):
    validator = Draft202012Validator(closed_schema(request_type(api)))
    with open(file, encoding="utf-8") as bodies:
        errors = [best_match(validator.iter_errors(body)) for body in json.load(bodies)]
    for number, error in enumerate(errors):
        if error:
            print(f"request {number}, at {error.json_path}: {error.message[:400]}")
    return 1 if any(errors) else 0


sys.exit(main(*sys.argv[1:]))
