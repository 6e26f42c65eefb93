"""The tuned baseline for replies: ONNX Runtime behind `websockets`, with quick ACKs and libjpeg-turbo.

python benchmarks/onnx_server.py MODEL.onnx PORT
"""

import asyncio
import binascii
import json
import socket
import sys

import cv2
import numpy as np
import onnxruntime
import simplejpeg
from websockets.asyncio.server import ServerConnection, serve

path, port = sys.argv[1:]
cv2.setNumThreads(1)
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
network = onnxruntime.InferenceSession(path, options)


class QuickAcks(ServerConnection):
    def ask_for_quick_acks(self):
        if hasattr(socket, "TCP_QUICKACK"):
            self.transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)

    def data_received(self, data):
        self.ask_for_quick_acks()
        super().data_received(data)


async def drive(simulator):
    await simulator.send('0{"sid":"0","upgrades":[],"pingInterval":25000,"pingTimeout":60000}')
    async for message in simulator:
        if message == "2":
            await simulator.send("3")
        elif message.startswith("42"):
            fields = json.loads(message[2:])[1]
            frame = simplejpeg.decode_jpeg(binascii.a2b_base64(fields["image"]))
            road = cv2.resize(frame[60:135], (200, 66)).transpose(2, 0, 1)[None].astype(np.float32, order="C")
            steering, throttle = network.run(None, {"road": road})[0].item(), 0.1 * (9 - float(fields["speed"]))
            await simulator.send(f'42["steer",{{"steering_angle":"{steering}","throttle":"{throttle}"}}]')
            simulator.ask_for_quick_acks()  # sending turns them off


async def main():
    options = {"compression": None, "ping_interval": None, "max_queue": None, "create_connection": QuickAcks}
    async with serve(drive, "127.0.0.1", int(port), **options) as server:
        await server.serve_forever()


asyncio.run(main())
