import os

# Set before the libraries read them: no test may reach the Hub.
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"

import socket
import subprocess
import sys

import pytest
import torch
from accelerate.state import AcceleratorState
from tiny import build_model, save_backbone, staged_documents, word_tokenizer, write_documents

from modeling_berson import BersonProcessor
from modeling_berson.cli import main

# Tensors this small gain nothing from threads.
torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def _fresh_accelerate_state():
    yield
    AcceleratorState._reset_state(reset_partial_state=True)


@pytest.fixture(scope="session")
def tokenizer():
    return word_tokenizer()


@pytest.fixture
def model():
    return build_model()


@pytest.fixture
def process(tokenizer, model):
    return BersonProcessor(tokenizer, model.config)


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    return save_backbone(tmp_path_factory.mktemp("backbone"))


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory, tokenizer):
    folder = tmp_path_factory.mktemp("checkpoint")
    build_model().save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    write_documents(folder / "train.jsonl", staged_documents(48))
    write_documents(folder / "val.jsonl", staged_documents(11, seed=1))
    return str(folder)


@pytest.fixture
def berson(capfd):
    """Runs a command in this process, and gives its exit status, standard output and standard error."""

    def run(*argv):
        capfd.readouterr()
        status = main([str(word) for word in argv])
        AcceleratorState._reset_state(reset_partial_state=True)
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def launch():
    """Runs `accelerate launch` with two real processes on the CPU, and gives its standard output."""

    def run(*argv):
        flags = ["--multi_gpu", "--num_processes", "2", "--main_process_port", str(_free_port())]
        command = [sys.executable, "-m", "accelerate.commands.launch", *flags, *map(str, argv)]
        environment = os.environ | {"ACCELERATE_USE_CPU": "1", "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def _free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]
