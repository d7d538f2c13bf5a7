# SPDX-License-Identifier: GPL-2.0

LICENSE = "GPL-2.0-only"
LIC_FILES_CHKSUM = "file://COPYING;md5=b234ee4d69f5fce4486a80fdaf4a4263"

FILESEXTRAPATHS:prepend := "${PMETRICS_TOP}:"
SRC_URI = "file://COPYING;subdir=src \
           file://Kbuild;subdir=src \
           file://Makefile;subdir=src \
           file://module;subdir=src \
           file://uapi;subdir=src \
           file://userspace;subdir=src"
S = "${WORKDIR}/src"
