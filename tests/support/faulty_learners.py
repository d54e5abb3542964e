"""Learners that go wrong at step 3, in a module that a worker process can import."""

import gc
import os
import threading
from multiprocessing.queues import SimpleQueue

import metricscope as ms


class _Faulty(ms.DRML):
    def learn(self, training):
        for step in super().learn(training):
            if step.iteration == 3:
                self.go_wrong()
            yield step


class Crashing(_Faulty):
    def go_wrong(self):
        if os.name == "posix":  # the worst moment to die is halfway through a message to the server
            gc.unfreeze()
            (results,) = (
                each for each in gc.get_referrers(SimpleQueue) if type(each) is SimpleQueue
            )
            os.write(results._writer.fileno(), (1000).to_bytes(4) + b"half")
        os._exit(1)


class Endless(_Faulty):
    def go_wrong(self):
        threading.Event().wait()


class Refusing(_Faulty):
    def go_wrong(self):
        raise ms.InputError("No third step.")


def data_in_worker():
    """The shapes of all the features that this process still holds."""
    return [found.features.shape for found in gc.get_objects() if isinstance(found, ms.Study)]
