"""Replies at 60 frames a second: the bare server, then with every overlay, recording and a viewer."""

import argparse
import json
import multiprocessing
import tempfile
import time

import numpy as np
import requests
from serving import connect, free_port, recorded_frames, round_trips_ms, started

FRAMES = 1800


def view(port, pictures, browser, done):
    if not browser:
        with requests.Session() as session:
            shown = 0
            while not done.is_set():
                line, picture = session.get(f"http://127.0.0.1:{port}/now?shown={shown}").content.split(b"\n")
                shown = json.loads(line)["picture"]
                pictures.value += bool(picture)
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page()
        page.goto(f"http://127.0.0.1:{port}/")
        page.evaluate("window.shown = 0; document.getElementById('picture').onload = () => shown++; 0")
        while not done.wait(0.25):
            pictures.value = page.evaluate("shown")


def measure(args, frames, options):
    port, pictures, done = free_port(), multiprocessing.Value("i", 0), multiprocessing.Event()
    with (
        tempfile.TemporaryDirectory() as folder,
        started(["-m", "drive", args.model, "--port", port, *options], cwd=folder),
        connect(port, frames[0]) as client,
    ):
        round_trips_ms(client, frames, 120, 60)
        viewer = multiprocessing.Process(target=view, args=(port, pictures, args.browser, done), daemon=True)
        if options:
            viewer.start()
        round_trips_ms(client, frames, 300, 60)
        before, start_s = pictures.value, time.perf_counter()
        times = round_trips_ms(client, frames, FRAMES, 60)
        per_second = (pictures.value - before) / (time.perf_counter() - start_s)
        if options:
            done.set()
            viewer.join()
    return *np.percentile(times, [50, 99]), per_second


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="an absolute path")
    parser.add_argument("log")
    parser.add_argument(
        "--browser", help="view in this Chromium, on the same cores, rather than only fetch the pictures"
    )
    args = parser.parse_args()
    frames = recorded_frames(args.log)
    bare = measure(args, frames, [])
    full = measure(args, frames, ["--frames", "run", "--record", "run.mp4", "--lanes", "--signs", "--attention"])
    print(f"bare        median {bare[0]:.2f} ms, p99 {bare[1]:.2f} ms")
    print(f"everything  median {full[0]:.2f} ms, p99 {full[1]:.2f} ms, {full[2]:.0f} pictures a second")
    print(f"ratio       median {full[0] / bare[0]:.2f}x, p99 {full[1] / bare[1]:.2f}x")
