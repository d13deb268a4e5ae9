// Offers the model that Verilator makes of a kernel to C. It is compiled with each.
#include "Vcircuit.h"
#include "circuit_pins.h"

#include <cstring>

namespace
{

struct Context : VerilatedContext {
    explicit Context(int seed)
    {
        threads(1);
        randReset(seed != 0 ? 2 : 0);
        randSeed(seed != 0 ? seed : 1);
    }
};

struct Instance {
    Context context;
    Vcircuit circuit;

    explicit Instance(int seed) : context(seed), circuit(&context)
    {
        circuit.s_axil_bready = circuit.s_axil_rready = 1;
        circuit.m_axi_rresp = 0;
    }
};

void drive(Vcircuit &circuit, const yk_pins &pins)
{
    circuit.aresetn = pins.resetn;
    circuit.s_axil_awvalid = circuit.s_axil_wvalid = pins.lite_writes;
    circuit.s_axil_arvalid = pins.lite_reads;
    circuit.s_axil_awaddr = circuit.s_axil_araddr = pins.lite_address;
    circuit.s_axil_wdata = pins.lite_wdata;
    circuit.m_axi_arready = pins.arready;
    circuit.m_axi_awready = pins.awready;
    circuit.m_axi_wready = pins.wready;
    circuit.m_axi_rvalid = pins.rvalid;
    circuit.m_axi_rlast = pins.rlast;
    circuit.m_axi_bvalid = pins.bvalid;
    circuit.m_axi_bresp = pins.bresp;
    if (pins.rvalid)
        std::memcpy(circuit.m_axi_rdata.data(), pins.rdata, sizeof pins.rdata);
}

void sample(const Vcircuit &circuit, yk_pins &pins)
{
    pins.done = circuit.done;
    pins.lite_awready = circuit.s_axil_awready;
    pins.lite_arready = circuit.s_axil_arready;
    pins.lite_rvalid = circuit.s_axil_rvalid;
    pins.lite_rdata = circuit.s_axil_rdata;
    pins.arvalid = circuit.m_axi_arvalid;
    pins.awvalid = circuit.m_axi_awvalid;
    pins.wvalid = circuit.m_axi_wvalid;
    pins.rready = circuit.m_axi_rready;
    pins.bready = circuit.m_axi_bready;
    pins.arlen = circuit.m_axi_arlen;
    pins.araddr = circuit.m_axi_araddr;
    pins.awaddr = circuit.m_axi_awaddr;
    pins.wstrb = circuit.m_axi_wstrb;
    if (pins.wvalid)
        std::memcpy(pins.wdata, circuit.m_axi_wdata.data(), sizeof pins.wdata);
}

void *create(int seed)
{
    return new Instance(seed);
}

void destroy(void *instance)
{
    Verilated::threadContextp(&static_cast<Instance *>(instance)->context);
    delete static_cast<Instance *>(instance);
}

void cycle(void *instance, yk_pins *pins)
{
    Vcircuit &circuit = static_cast<Instance *>(instance)->circuit;
    drive(circuit, *pins);
    circuit.aclk = 0;
    circuit.eval();
    sample(circuit, *pins);
    circuit.aclk = 1;
    circuit.eval();
}

} // namespace

extern "C" __attribute__((visibility("default")))
const struct yk_model yk_model = {create, destroy, cycle};
