"""The baseline: a server of the starter kit's design, on today's libraries.

python benchmarks/starter_server.py MODEL PORT predict|function
"""

import base64
import io
import sys

import eventlet.wsgi
import flask
import keras
import numpy as np
import socketio
import tensorflow as tf
from PIL import Image

path, port, way = sys.argv[1:]
model = keras.models.load_model(path, compile=False)
traced = tf.function(lambda frames: model(frames, training=False))
server = socketio.Server(async_mode="eventlet")


@server.on("telemetry")
def telemetry(sid, fields):
    frames = np.asarray(Image.open(io.BytesIO(base64.b64decode(fields["image"]))))[None]
    steering = model.predict(frames, batch_size=1, verbose=0) if way == "predict" else traced(frames).numpy()
    throttle = 0.1 * (9 - float(fields["speed"]))
    server.emit("steer", {"steering_angle": str(steering[0, 0]), "throttle": str(throttle)}, to=sid)


app = socketio.WSGIApp(server, flask.Flask(__name__))
eventlet.wsgi.server(eventlet.listen(("127.0.0.1", int(port))), app, log_output=False)
