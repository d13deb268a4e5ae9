/* Like machines have their devices at the same PCI addresses, and drivers give like CPUs the same
 * UUID, so programs such as hashcat take them for one device. Each gets both anew, from its node's
 * identity and what its driver says. They stay the same from run to run; only when two would be
 * equal does the order of the list decide which one moves on. */
#include "icd/device.h"

#include "model/extensions.h"

enum {
    PCI_DOMAIN_NV = 0x400a, /* queries that the headers lack */
    PCI_SLOT_NV = 0x4009,
    PCI_BUS_NV = 0x4008,
    OWN_DOMAIN = 0x594b, /* so that none looks like a device of the program's own machine */
    /* Programs read 8 bits of bus, 5 of device and 3 of function, and often no domain. */
    ADDRESS_COUNT = 1 << 16,
};

static const cl_device_info ADDRESS_QUERIES[] = {CL_DEVICE_PCI_BUS_INFO_KHR, CL_DEVICE_TOPOLOGY_AMD,
                                                 PCI_DOMAIN_NV, PCI_BUS_NV, PCI_SLOT_NV};

/* FNV-1a, and a last step that spreads it over all bits. */
static uint64_t mix(uint64_t hash, struct yk_span bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        hash = (hash ^ bytes.data[i]) * UINT64_C(0x100000001b3);
    hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return hash ^ hash >> 29;
}

static uint64_t next(uint64_t hash)
{
    return mix(hash, yk_span_of_text("next"));
}

static struct yk_span answer_of(cl_device_id device, cl_device_info query)
{
    struct yk_span answer = {0};
    yk_answers_find(&device->answers, query, &answer);
    return answer;
}

static void set_uuid(cl_device_id device, cl_device_info query, uint64_t seed)
{
    uint8_t uuid[CL_UUID_SIZE_KHR];
    for (size_t i = 0; i < sizeof uuid; i++)
        uuid[i] = (uint8_t)((i < 8 ? seed : next(seed)) >> i % 8 * 8);
    uuid[6] = (uuid[6] & 0x0f) | 0x80; /* RFC 9562: version 8, and its variant */
    uuid[8] = (uuid[8] & 0x3f) | 0x80;
    yk_device_set_answer(device, query, uuid, sizeof uuid);
}

static void replace(cl_device_id device, cl_device_info query, const void *value, size_t size)
{
    if (answer_of(device, query).size > 0)
        yk_device_set_answer(device, query, value, size);
}

static void set_address(cl_device_id device, cl_uint address)
{
    cl_uint domain = OWN_DOMAIN, bus = address >> 8, slot = address & 0xff;
    cl_device_pci_bus_info_khr info = {domain, bus, slot >> 3, slot & 7};
    cl_device_topology_amd topology = {.pcie = {.type = CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD,
                                                .bus = (cl_char)bus,
                                                .device = (cl_char)info.pci_device,
                                                .function = (cl_char)info.pci_function}};
    replace(device, CL_DEVICE_PCI_BUS_INFO_KHR, &info, sizeof info);
    replace(device, CL_DEVICE_TOPOLOGY_AMD, &topology, sizeof topology);
    replace(device, PCI_DOMAIN_NV, &domain, sizeof domain);
    replace(device, PCI_BUS_NV, &bus, sizeof bus);
    replace(device, PCI_SLOT_NV, &slot, sizeof slot);
}

/* The first of the seed's successors whose remainder is not in the table, which then has it. */
static uint64_t claim(struct yk_table *taken, uint64_t seed, uint64_t count)
{
    while (taken->count < count && yk_table_find(taken, seed % count))
        seed = next(seed);
    if (taken->count < count)
        yk_table_insert(taken, seed % count, taken);
    return seed;
}

static void inherit(cl_device_id device, cl_device_info query)
{
    struct yk_span answer = answer_of(device->parent, query);
    if (answer.size > 0)
        yk_device_set_answer(device, query, answer.data, answer.size);
}

void yk_device_identify(cl_device_id device)
{
    static struct yk_table uuids, addresses;
    yk_device_set_answer(device, CL_DEVICE_LUID_VALID_KHR, NULL, sizeof(cl_bool));
    yk_device_set_answer(device, CL_DEVICE_LUID_KHR, NULL, CL_LUID_SIZE_KHR);
    yk_device_set_answer(device, CL_DEVICE_NODE_MASK_KHR, NULL, sizeof(cl_uint));
    uint64_t name = mix(0, answer_of(device, CL_DEVICE_NAME));
    if (!yk_extensions_have(yk_answers_text(&device->remote->answers, CL_DEVICE_EXTENSIONS),
                            "cl_khr_device_uuid"))
        set_uuid(device, CL_DRIVER_UUID_KHR, mix(name, answer_of(device, CL_DRIVER_VERSION)));
    if (device->parent) {
        inherit(device, CL_DEVICE_UUID_KHR);
        for (size_t i = 0; i < YK_COUNT_OF(ADDRESS_QUERIES); i++)
            inherit(device, ADDRESS_QUERIES[i]);
        return;
    }
    uint64_t seed =
        mix(mix(name, device->remote->node_identity), answer_of(device, CL_DEVICE_UUID_KHR));
    bool has_address = false;
    for (size_t i = 0; i < YK_COUNT_OF(ADDRESS_QUERIES); i++) {
        struct yk_span answer = answer_of(device, ADDRESS_QUERIES[i]);
        seed = mix(seed, answer);
        has_address |= answer.size > 0;
    }
    seed = claim(&uuids, seed, UINT64_MAX);
    set_uuid(device, CL_DEVICE_UUID_KHR, seed);
    if (has_address)
        set_address(device, (cl_uint)(claim(&addresses, seed, ADDRESS_COUNT) % ADDRESS_COUNT));
}
