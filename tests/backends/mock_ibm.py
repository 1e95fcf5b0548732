"""A stand-in for IBM's service, in this process. The SDK's own classes do the rest."""

import json

from ibm_quantum_schemas.common import CompressedTensorModel
from qiskit_aer.primitives import SamplerV2
from qiskit_ibm_runtime import IBMBackend, RuntimeJobV2
from qiskit_ibm_runtime.exceptions import RuntimeJobNotFound
from qiskit_ibm_runtime.fake_provider import FakeNairobiV2
from qiskit_ibm_runtime.quantum_program.params_converters import QUANTUM_PROGRAM_PARAMS_CONVERTERS

_CODEC = QUANTUM_PROGRAM_PARAMS_CONVERTERS["v2.0"]


class MockService:
    """Also plays the service's API client. Jobs run without noise."""

    is_local = False

    def __init__(self):
        fake = FakeNairobiV2()
        self.device = IBMBackend(fake.configuration(), self, self)
        self.device.name = "ibm_mock"
        self.device._properties = fake.properties()
        self.submitted = {}
        self.status = "Completed"
        self.connected = True
        self.loses_reply = False
        self.tags = {}

    def backend(self, name):
        assert name == self.device.name
        return self.device

    def _run(self, program_id, inputs, options, **_):
        self.submitted[job_id := f"job{len(self.submitted)}"] = inputs
        self.tags[job_id] = options["job_tags"]
        if self.loses_reply:
            raise ConnectionError("the reply was lost")
        return self.job(job_id)

    def jobs(self, job_tags):
        if not self.connected:
            raise ConnectionError("the connection broke")
        return [self.job(job_id) for job_id, tags in self.tags.items() if tags == job_tags]

    def job(self, job_id):
        if job_id not in self.submitted:
            raise RuntimeJobNotFound(f"Job not found: {job_id}")
        return RuntimeJobV2(self.device, self, job_id, "executor", self)

    def job_get(self, job_id, **_):
        if not self.connected:
            raise ConnectionError("the connection broke")
        return {"state": {"status": self.status, "reason": "a reason"}}

    def job_results(self, job_id):
        if self.status == "Failed":
            return "a reason"
        sent = self.submitted[job_id]
        program, _ = _CODEC.decoder(_CODEC.model.model_validate(sent))
        circuits = [(item.circuit, item.circuit_arguments) for item in program.items]
        results = SamplerV2(seed=1).run(circuits, shots=program.shots).result()
        data = [
            {"results": {name: _tensor(bits) for name, bits in result.data.items()}, "metadata": {}}
            for result in results
        ]
        kept = {key: sent["quantum_program"][key] for key in ("passthrough_data", "semantic_role")}
        timing = {"chunk_timing": []}
        return json.dumps({"schema_version": "v2.0", "data": data, "metadata": timing, **kept})


def _tensor(bits):
    tensor = CompressedTensorModel.from_numpy(bits.to_bool_array(order="little"))
    return tensor.model_dump(mode="json")
