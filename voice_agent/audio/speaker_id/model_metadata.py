"""Run with two paths, copies a speaker model with the metadata that sherpa-onnx needs to run it as it was trained."""

import sys

import onnx

if __name__ == "__main__":
    model = onnx.load(sys.argv[1], format="protobuf", load_external_data=False)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    if metadata.get("framework") not in ("wespeaker", "3d-speaker", "nemo"):
        sys.exit("no known framework in its metadata")  # sherpa-onnx would end the listener's whole process
    if metadata["framework"] == "wespeaker":
        # It was trained on features less their mean, which sherpa-onnx subtracts only if the file asks. The published
        # files do not ask, and then the microphone counts for as much as the voice.
        onnx.helper.set_model_props(model, metadata | {"feature_normalize_type": "global-mean"})
    onnx.save(model, sys.argv[2])
