// SPDX-License-Identifier: GPL-2.0
/* How Intel's driver finds a package's uncore: a PCI bus of its own, and a range of memory. */
#include "model.h"

#include "exec/address-spaces.h"
#include "hw/i386/pc.h"
#include "hw/pci/pci_bridge.h"
#include "hw/pci/pci_bus.h"
#include "qapi/error.h"

#define FIRST_BRIDGE_SLOT	0x10
#define MMIO_SHIFT		23
#define MMIO_BASE(package)	(0xd0000000 + ((package) << MMIO_SHIFT))
#define FILLER_ID		0x09a2	/* the driver knows no such device */

enum role { BOX, PACKAGE_ID, CHA_MASK, XEON_MEMORY, CLIENT_MEMORY };

static const struct function {
	enum platform platform;
	uint8_t slot, number;
	uint16_t id;
	enum role role;
} functions[] = {
	{ SKYLAKE, 8, 0, 0x2014, PACKAGE_ID },
	{ SKYLAKE, 30, 3, 0x2083, CHA_MASK },
	{ SKYLAKE, 10, 2, 0x2042 }, { SKYLAKE, 10, 6, 0x2046 },
	{ SKYLAKE, 11, 2, 0x204a }, { SKYLAKE, 12, 2, 0x2042 },
	{ SKYLAKE, 14, 0, 0x2058 }, { SKYLAKE, 15, 0, 0x2058 }, { SKYLAKE, 16, 0, 0x2058 },
	{ ICELAKE, 0, 0, 0x3450, PACKAGE_ID },
	{ ICELAKE, 0, 1, 0x3451, XEON_MEMORY },
	{ ICELAKE, 30, 3, 0x345b, CHA_MASK },
	{ ICELAKE, 2, 1, 0x3441 }, { ICELAKE, 3, 1, 0x3441 }, { ICELAKE, 4, 1, 0x3441 },
	{ ICELAKE, 12, 0, 0x344a }, { ICELAKE, 13, 0, 0x344a },
	{ ALDERLAKE, 0, 0, 0x4660, CLIENT_MEMORY },
};

struct uncore_device {
	PCIDevice pci;
	unsigned int package;
};

static bool access_config(PCIDevice *pci, uint32_t offset, int size, bool write, uint64_t *value)
{
	return size == 4 && uncore_access(container_of(pci, struct uncore_device, pci)->package,
					  PCI_SPACE, pci->devfn << 12 | offset, write, value);
}

static uint32_t read_config(PCIDevice *pci, uint32_t offset, int size)
{
	uint64_t value;

	if (access_config(pci, offset, size, false, &value))
		return value;
	return pci_default_read_config(pci, offset, size);
}

static void write_config(PCIDevice *pci, uint32_t offset, uint32_t word, int size)
{
	uint64_t value = word;

	if (!access_config(pci, offset, size, true, &value))
		pci_default_write_config(pci, offset, word, size);
}

static uint64_t read_memory(void *package, hwaddr offset, unsigned int size)
{
	uint64_t value = 0;

	uncore_access(GPOINTER_TO_UINT(package), MMIO_SPACE, offset, false, &value);
	return value;
}

static void write_memory(void *package, hwaddr offset, uint64_t value, unsigned int size)
{
	uncore_access(GPOINTER_TO_UINT(package), MMIO_SPACE, offset, true, &value);
}

static const MemoryRegionOps memory_ops = {
	.read = read_memory,
	.write = write_memory,
	.endianness = DEVICE_LITTLE_ENDIAN,
	.valid = { .min_access_size = 4, .max_access_size = 8 },
	.impl = { .min_access_size = 4, .max_access_size = 4 },
};

static void set_up_role(uint8_t *config, enum role role, unsigned int package)
{
	switch (role) {
	case BOX:
		break;
	case PACKAGE_ID:
		/* This node's number, and a map in which node N is package N. */
		pci_set_long(config + 0xc0, package);
		pci_set_long(config + 0xd4, 076543210);
		break;
	case CHA_MASK:
		pci_set_long(config + 0x9c, BIT(find_unit("uncore_cha")->nr_boxes) - 1);
		break;
	case XEON_MEMORY:
		pci_set_long(config + 0xd0, MMIO_BASE(package) >> MMIO_SHIFT);
		for (unsigned int i = 0; i < 4; i++)
			pci_set_long(config + 0xd8 + 4 * i, i * MMIO_CONTROLLER_STEP >> 12);
		break;
	case CLIENT_MEMORY:
		pci_set_long(config + 0x48, MMIO_BASE(package) | 1);
		break;
	}
}

static void add_function(PCIBus *bus, const struct function *function, unsigned int package)
{
	PCIDevice *pci = pci_create_simple_multifunction(bus,
			PCI_DEVFN(function->slot, function->number), true, "pmu-model-uncore");

	container_of(pci, struct uncore_device, pci)->package = package;
	pci_config_set_device_id(pci->config, function->id);
	set_up_role(pci->config, function->role, package);
}

void pci_add_package(unsigned int package)
{
	PCIDevice *bridge = pci_create_simple(PC_MACHINE(qdev_get_machine())->bus,
			PCI_DEVFN(FIRST_BRIDGE_SLOT + package, 0), "pmu-model-bridge");
	PCIBus *bus = pci_bridge_get_sec_bus(PCI_BRIDGE(bridge));
	MemoryRegion *memory = g_new(MemoryRegion, 1);
	const struct function *function;

	for (function = functions; function < functions + ARRAY_SIZE(functions); function++) {
		const struct function filler = { .slot = function->slot, .id = FILLER_ID };

		if (function->platform != platform)
			continue;
		/* A slot is not looked into unless it has a function 0. */
		if (function->number && !bus->devices[PCI_DEVFN(function->slot, 0)])
			add_function(bus, &filler, package);
		add_function(bus, function, package);
	}

	memory_region_init_io(memory, OBJECT(bridge), &memory_ops, GUINT_TO_POINTER(package),
			      "pmu-model-uncore", BIT(MMIO_SHIFT));
	memory_region_add_subregion_overlap(get_system_memory(), MMIO_BASE(package), memory, 1);
}

/* Its bus passes extended configuration space, where the UPI counters are, to every slot. */
static void realize_bridge(PCIDevice *pci, Error **error)
{
	pci_bridge_initfn(pci, TYPE_PCIE_BUS);
}

static void init_bridge_class(ObjectClass *class, void *unused)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

	pci->vendor_id = PCI_VENDOR_ID_REDHAT;
	pci->device_id = PCI_DEVICE_ID_REDHAT_BRIDGE;
	pci->is_bridge = true;
	pci->realize = realize_bridge;
	pci->config_write = pci_bridge_write_config;
}

static void init_uncore_class(ObjectClass *class, void *unused)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

	pci->vendor_id = PCI_VENDOR_ID_INTEL;
	pci->class_id = PCI_CLASS_SYSTEM_OTHER;
	pci->config_read = read_config;
	pci->config_write = write_config;
}

static const TypeInfo types[] = {
	{
		.name = "pmu-model-bridge",
		.parent = TYPE_PCI_BRIDGE,
		.class_init = init_bridge_class,
		.interfaces = (InterfaceInfo[]) { { INTERFACE_CONVENTIONAL_PCI_DEVICE }, {} },
	}, {
		.name = "pmu-model-uncore",
		.parent = TYPE_PCI_DEVICE,
		.instance_size = sizeof(struct uncore_device),
		.class_init = init_uncore_class,
		.interfaces = (InterfaceInfo[]) { { INTERFACE_PCIE_DEVICE }, {} },
	},
};
DEFINE_TYPES(types);
