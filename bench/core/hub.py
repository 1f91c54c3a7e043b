"""Loads a Hugging Face model by name or from a folder, and never runs code that comes with it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator

from bench.core.errors import InputError
from bench.core.footprint import digest_files
from bench.core.plugins import located

_PATIENCE = 10  # seconds


def _absolute(name: str) -> str:
    """A worker has another current folder."""
    path = Path(name).expanduser()
    return str(path.resolve()) if name and path.is_dir() else name


# A setting that names a model of the Hub, or a folder.
ModelName = Annotated[str, AfterValidator(_absolute)]


def load_model(name: str, auto_class: str, unused: str | None = None) -> tuple[Any, Any]:
    """The model and its tokenizer. Only weights with `unused` in their name may be missing."""
    with _loading(name) as transformers:
        options = {"pretrained_model_name_or_path": located(name), "trust_remote_code": False}
        options["local_files_only"] = _is_out_of_reach(name)
        model, report = getattr(transformers, auto_class).from_pretrained(
            **options,
            use_safetensors=True,
            dtype="float32",
            attn_implementation="eager",  # a model's own choice may name code on the Hub
            output_loading_info=True,
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(**options)
        # The library makes up what is missing: random weights, and a tokenizer with no words.
        missing = sorted(key for key in report["missing_keys"] if not (unused and unused in key))
        if missing:
            raise ValueError(f"it has no trained weights for {', '.join(missing[:3])}")
        if not set(tokenizer.get_vocab()) - set(tokenizer.all_special_tokens):
            raise ValueError("it has no tokenizer files")
        if len(tokenizer) > len(model.get_input_embeddings().weight):
            raise ValueError("its tokenizer has more pieces than the model has vectors")
    return model.eval(), tokenizer


def revision_of(name: str) -> str:
    """The Hub's commit, after which its cache names the folder, or a digest of local files."""
    if Path(name).is_dir():
        return digest_files(sorted(filter(Path.is_file, Path(name).glob("[!.]*"))))
    with _loading(name) as transformers:
        offline = _is_out_of_reach(name)
        config = transformers.utils.cached_file(name, "config.json", local_files_only=offline)
        return Path(config).parent.name


def _is_out_of_reach(name: str) -> bool:
    """With no network, the library would try each file for minutes before it used its cache."""
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

    if Path(name).is_absolute():
        return True
    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=_PATIENCE)
    except errors.HfHubHTTPError as error:
        return (
            error.response.status_code == HTTPStatus.TOO_MANY_REQUESTS
            or error.response.is_server_error
        )
    except Exception:  # its network errors differ from version to version
        return True
    return False


@contextmanager
def _loading(name: str) -> Iterator[Any]:
    # Or the library asks the Hub to convert a pickled model, in a public pull request.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
    import transformers

    # Its table of unused and missing weights would repeat in every worker.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        if Path(name).is_absolute() and not Path(located(name), "config.json").is_file():
            raise ValueError("it is not a folder with a config.json")
        yield transformers
    except Exception as error:  # its loaders raise errors of many kinds
        raise InputError(
            f"Cannot load the model {name!r}: {str(error).strip()}\n"
            "It must have safetensors weights and a tokenizer, and need no code of its own."
        ) from error
