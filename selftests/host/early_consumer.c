// SPDX-License-Identifier: GPL-2.0
/* A built-in driver that is probed before pmetrics has started. */
#include <linux/platform_device.h>

#include "export/pmetrics.h"

static int early_probe(struct platform_device *device)
{
	int ret = PTR_ERR_OR_ZERO(pmetrics_hold("packed"));

	pr_info("early_consumer: %s\n", !ret ? "held" : ret == -EPROBE_DEFER ? "deferred" : "failed");
	return ret;
}

static struct platform_driver early_driver = { .probe = early_probe, .driver.name = "early" };

static int __init early_init(void)
{
	platform_device_register_simple("early", PLATFORM_DEVID_NONE, NULL, 0);
	return platform_driver_register(&early_driver);
}
device_initcall(early_init);
