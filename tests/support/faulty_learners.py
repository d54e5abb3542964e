"""Learners that go wrong at step 3, in a module that a worker process can import."""

import os
import threading

import metricscope as ms


class _Faulty(ms.DRML):
    def learn(self, training):
        for step in super().learn(training):
            if step.iteration == 3:
                self.go_wrong()
            yield step


class Crashing(_Faulty):
    def go_wrong(self):
        os._exit(1)


class Endless(_Faulty):
    def go_wrong(self):
        threading.Event().wait()


class Refusing(_Faulty):
    def go_wrong(self):
        raise ms.InputError("No third step.")
