"""Run with two paths, copies MiniLM with three of its inner layers as further outputs."""

import sys

import onnx

if __name__ == "__main__":
    model = onnx.load(sys.argv[1], format="protobuf", load_external_data=False)
    for layer in (0, 2, 3):
        model.graph.output.add(name=f"/encoder/layer.{layer}/output/LayerNorm/Add_1_output_0")
    onnx.save(model, sys.argv[2])
