"""Where `train` spends its time until the model is saved, on the backend that KERAS_BACKEND names.

python benchmarks/backend.py --log LOG [the other options of train]

It stops there, since compiling the model needs TensorFlow, and neither that nor the verdict uses a GPU.
"""

import sys
import time
from collections import defaultdict

from train.__main__ import main

started_s, seconds = time.perf_counter(), defaultdict(list)


def timed(name, function):
    def call(*arguments, **options):
        start_s = time.perf_counter()
        returned = function(*arguments, **options)
        seconds[name].append(time.perf_counter() - start_s)
        return returned

    return call


def after_survey(*arguments):
    """Keras is imported by now. Importing it sooner would keep the survey from running beside the import."""
    from models.keras_import import keras
    from train.common import loop

    def prefetched(jobs, batches_of=loop.prefetched):
        batches = batches_of(jobs)
        yield from iter(timed("waiting for views", lambda: next(batches, None)), None)

    print(f"{keras.backend.backend()} on {keras.distribution.list_devices()[0]}")
    seconds["imports, survey and building the network"].append(time.perf_counter() - started_s)
    keras.Model.train_on_batch = timed("steps", keras.Model.train_on_batch)
    keras.Model.predict_on_batch = timed("validation", keras.Model.predict_on_batch)
    loop.prefetched = prefetched
    return prepare_examples(*arguments)


def finish(_path):
    total_s = time.perf_counter() - started_s
    for name, calls in seconds.items():
        first = f", of which {calls[0]:.2f} s is the first of {len(calls)}" if len(calls) > 1 else ""
        print(f"{name}: {sum(calls):.2f} s{first}")
    print(f"the rest: {total_s - sum(map(sum, seconds.values())):.2f} s\nin all: {total_s:.2f} s")
    sys.exit()


from train.steering import run  # noqa: E402

prepare_examples, run.prepare_examples, run.load_steering = run.prepare_examples, after_survey, finish
main(sys.argv[1:])
