"""Compares the `llama` example with Hugging Face's `transformers`, which runs the same weights in float32.

For each of three prompts, the tokens of the chat and of the greedy answer must be the same. The logits of
the answer's first and last tokens must each be within TOLERANCE.

Usage: python3 examples/llama/compare.py [COMMAND...]. The command is the example, built for release by default.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPTS: list[str] = [
    "What is the capital of France?",
    "Write a Rust function that adds two numbers.",
    "Explain in a few sentences why the sky is blue. Then translate “naïve café” into English.",
]
TOKENS: int = 48
TOLERANCE: float = 1e-3
EXAMPLE: list[str] = "cargo run -q --release -p hipthreads-examples --bin llama --".split()


def ask(command: list[str], prompt: str, tokens: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "record.json")
        arguments = [prompt, "--model", MODEL, "--tokens", str(tokens), "--record", str(record)]
        subprocess.run(command + arguments, check=True, stdout=subprocess.DEVNULL)
        return dict(json.loads(record.read_text()))


def main() -> int:
    command = sys.argv[1:] or EXAMPLE
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    failures = 0
    for prompt in PROMPTS:
        chat = tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}], add_generation_prompt=True, return_dict=True, return_tensors="pt"
        )
        theirs = model.generate(
            **chat, max_new_tokens=TOKENS, do_sample=False, output_logits=True, return_dict_in_generate=True
        )
        first, whole = ask(command, prompt, 1), ask(command, prompt, TOKENS)
        are_same = whole["prompt"] + whole["answer"] == theirs.sequences[0].tolist()
        ours = torch.tensor([first["logits"], whole["logits"]])
        distance = (ours - torch.cat([theirs.logits[0], theirs.logits[-1]])).abs().max().item()
        failures += not (are_same and distance <= TOLERANCE)
        tokens = f"{len(whole['answer'])} tokens, {'the same' if are_same else 'DIFFERENT'}"
        print(f"{tokens}; logits within {distance:.1e}: {prompt}", flush=True)
    print(f"{failures} of {len(PROMPTS)} prompts differ" if failures else f"all agree within {TOLERANCE}")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
