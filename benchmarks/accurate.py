"""The speed of `--model accurate`, beside MiniLM-L6 merely embedding the same messages.

The chat is that of speed.py. Times are CPU seconds on one core, and events are not counted.
"""

import tempfile
import time
from pathlib import Path

import torch
from arguments import parse_arguments, ubuntu_logs
from speed import analyze, write_chat
from transformers import AutoModel, AutoTokenizer

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@torch.no_grad()
def embed(texts):
    """As sentence-transformers does: in batches of 32, sorted by length."""
    tokenizer, model = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)
    texts, started = sorted(texts, key=len), time.process_time()
    for start in range(0, len(texts), 32):
        batch = texts[start : start + 32]
        model(**tokenizer(batch, padding=True, truncation=True, return_tensors="pt"))
    return time.process_time() - started


def main():
    arguments = parse_arguments(__doc__, lines=6000)
    torch.set_num_threads(1)
    logs = ubuntu_logs(arguments.data, 20)[: arguments.lines]
    texts = [message.text for message in logs if message.kind == "message"]
    with tempfile.TemporaryDirectory() as folder:
        chat = write_chat(logs, Path(folder, "chat.jsonl"), len(logs))
        seconds, megabytes = analyze(chat, "accurate")
    print(f"The whole command: {len(texts) / seconds:,.0f} messages a second, {megabytes:.0f} MB")
    print(f"Merely embedding them: {len(texts) / embed(texts):,.0f} a second")


if __name__ == "__main__":
    main()
