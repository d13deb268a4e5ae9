"""yoke-ipsec against Scapy's ESP, through capture files in the current folder."""
import contextlib
import json
import random
import signal
import subprocess
import time
import unittest

from scapy.error import Scapy_Exception
from scapy.layers.inet import ICMP, IP, TCP, UDP, IPOption_NOP, fragment
from scapy.layers.inet6 import IPv6, IPv6ExtHdrDestOpt
from scapy.layers.ipsec import ESP, SecurityAssociation
from scapy.layers.l2 import ARP, Dot1Q, Ether
from scapy.packet import Raw
from scapy.utils import RawPcapReader, RawPcapWriter, wrpcapng

ETHERNET, RAW = 1, 101
DICE = random.Random(1)
FRAME = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")


class Tunnel:
    def __init__(self, number, key_bytes, check, version):
        self.number, self.version = number, version
        self.ends = ("192.0.2.1", "192.0.2.2") if version == 4 else ("2001:db8::1", "2001:db8::2")
        self.outer = (IP if version == 4 else IPv6)(src=self.ends[0], dst=self.ends[1])
        key = DICE.randbytes(key_bytes + (4 if check == "gcm" else 0))
        if check == "gcm":
            self.algorithms = f"aead 'rfc4106(gcm(aes))' 0x{key.hex()} 128"
            suite: dict[str, object] = dict(crypt_algo="AES-GCM")
        else:
            name, bits = {"sha1": ("HMAC-SHA1-96", 96), "sha256": ("SHA2-256-128", 128)}[check]
            hmac_key = DICE.randbytes(100 if version == 6 else bits // 4)
            self.algorithms = (f"enc 'cbc(aes)' 0x{key.hex()} "
                               f"auth-trunc 'hmac({check})' 0x{hmac_key.hex()} {bits}")
            suite = dict(crypt_algo="AES-CBC", auth_algo=name, auth_key=hmac_key)
        self.peer = SecurityAssociation(ESP, spi=0x100 + number, crypt_key=key,
                                        tunnel_header=self.outer, **suite)

    def config(self):
        ends = f"src {self.ends[0]} dst {self.ends[1]} proto esp mode tunnel reqid {self.number}"
        lines = [f"xfrm state add {ends} spi {0x100 + self.number} {self.algorithms}"]
        for net in f"10.2.{self.number}.0/24", f"fd02:{self.number}::/64":
            lines += [f"xfrm policy add dst {net} dir {way} priority 5 tmpl {ends}"
                      for way in ("out", "fwd")]
        return lines

    def plain(self, version=4, size=20, **fields):
        header = (IP(src="10.1.0.1", dst=f"10.2.{self.number}.1", **fields) if version == 4 else
                  IPv6(src="fd01::1", dst=f"fd02:{self.number}::1", **fields))
        return type(header)(bytes(header / UDP(sport=7000, dport=7001) / DICE.randbytes(size)))

    def seal_text(self, text, protocol, sequence):
        """With a trailer of the caller's own; for CBC."""
        plain = self.peer.crypt_algo.new_cipher(self.peer.crypt_key, bytes(16)).encryptor()
        esp = ESP(spi=self.peer.spi, seq=sequence,
                  data=bytes(16) + plain.update(text + bytes([protocol])))
        self.peer.auth_algo.sign(esp, self.peer.auth_key)
        return self.outer / esp


TUNNELS = [Tunnel(1 + i, *suite) for i, suite in enumerate(
    (key_bytes, check, version) for version in (4, 6) for check in ("sha1", "sha256", "gcm")
    for key_bytes in (16, 32))]
FIRST = TUNNELS[0]
with open("config", "w") as config:
    print(*(line for tunnel in TUNNELS for line in tunnel.config()),
          "xfrm policy add proto tcp dport 23 dir out action block",
          "xfrm policy add src ::/0 proto tcp dport 23 dir out action block",
          "xfrm policy add proto icmp type 8 dir in action block", sep="\n", file=config)


def write(name, packets, link, nano=False):
    with RawPcapWriter(name, linktype=link, nano=nano, snaplen=262144) as file:
        file.write_header(None)
        for i, packet in enumerate(packets):
            file.write_packet(bytes(packet), sec=1000 + i, usec=999999999 if nano else i)


def read(name):
    with contextlib.closing(RawPcapReader(name)) as file:
        return list(file)


def drops():
    with open("stats") as file:
        return {cause: count for cause, count in json.load(file)["dropped"].items() if count}


def command(*options):
    return ["yoke-ipsec", "--config", "config", "--stats", "stats", "--quiet", *options]


def through(packets, *options, link=RAW):
    if packets:
        write("in", packets, link)
    subprocess.run(command("--read", "in", "--write", "result", *options), check=True, timeout=100)
    return [packet for packet, _ in read("result")]


class Captures(unittest.TestCase):
    def test_each_decrypts_what_the_other_encrypts_in_every_suite(self):
        cases = [(tunnel, tunnel.plain(version, size)) for size in (*range(17), 1400, 9000)
                 for tunnel in TUNNELS for version in (4, 6)]
        results = through([p for tunnel, plain in cases
                           for p in (plain, tunnel.peer.encrypt(plain))])
        self.assertEqual(len(results), 2 * len(cases))
        for i, (tunnel, plain) in enumerate(cases):
            sealed = type(tunnel.outer)(results[2 * i])
            self.assertEqual((sealed.src, sealed.dst), tunnel.ends)
            self.assertEqual(sealed[ESP].seq, 1 + 2 * (i // (2 * len(TUNNELS))) + i % 2)
            if tunnel.version == 4:
                del sealed.chksum, sealed.len
                self.assertEqual(bytes(sealed), results[2 * i])
            opened = tunnel.peer.decrypt(type(tunnel.outer)(results[2 * i]))
            self.assertEqual(bytes(opened), bytes(plain))
            self.assertEqual(results[2 * i + 1], bytes(plain))

    def test_frames_keep_their_headers_and_times_and_lose_their_padding(self):
        plain = FIRST.plain(6, 1)
        write("in", [bytes(FRAME / Dot1Q(vlan=5) / plain) + bytes(9)], ETHERNET, nano=True)
        through(None)
        (frame, notes), = read("result")
        self.assertEqual((notes.sec, notes.usec), (1000, 999999999))
        self.assertEqual(frame[:18], bytes(FRAME / Dot1Q(vlan=5) / IP())[:18])
        wrpcapng("in", [Ether(frame)])
        self.assertEqual(through(None), [bytes(FRAME / Dot1Q(vlan=5) / plain)])

    def test_classes_and_congestion_pass_between_the_headers(self):
        sealed = IP(through([FIRST.plain(tos=0xb9, flags="DF")])[0])
        self.assertEqual((sealed.tos, sealed.flags), (0xb9, "DF"))
        plains = [FIRST.plain(tos=2), FIRST.plain(6, tc=1), FIRST.plain(tos=0)]
        packets = [FIRST.peer.encrypt(plain) for plain in plains]
        for packet in packets:
            packet.tos = 3
        plains[0].tos = plains[1].tc = 3
        del plains[0].chksum
        self.assertEqual(through(packets), [bytes(plain) for plain in plains[:2]])
        self.assertEqual(drops(), {"congested": 1})

    def test_outer_options_and_padding_against_traffic_analysis_are_passed_over(self):
        plain = bytes(FIRST.plain())
        sealed = FIRST.seal_text(plain + bytes(30) + b"\0", 4, 1)
        sealed.options = [IPOption_NOP()] * 4
        self.assertEqual(through([sealed]), [plain])

    def test_bad_packets_are_dropped_and_counted_by_cause(self):
        def sealed(plain, sequence):
            return IP(bytes(FIRST.peer.encrypt(plain, seq_num=sequence)))

        plain = FIRST.plain()
        good, forged, stranger = (sealed(plain, sequence) for sequence in (5000, 5001, 5002))
        stranger[ESP].spi = 0x999
        cases = {
            "replayed": [good, sealed(plain, 3976)],
            "forged": [IP(bytes(forged)[:-1] + bytes([bytes(forged)[-1] ^ 1]))],
            "unknown_spi": [stranger],
            "truncated": [IP(bytes(good)[:-1]), IP(bytes(plain)[:30]),
                          FIRST.outer / ESP(spi=0x101, seq=1, data=bytes(20)),
                          FIRST.seal_text(bytes(plain)[:46] + b"\0", 4, 5003)],
            "malformed": [IP(ihl=4), FIRST.outer / ESP(spi=0x101, seq=1, data=bytes(45)),
                          FIRST.seal_text(bytes(plain) + bytes(14) + b"\x0e", 4, 5004),
                          FIRST.seal_text(bytes(14) + b"\xff", 4, 5005),
                          FIRST.seal_text(bytes(plain) + bytes(15), 41, 5006)],
            "dummy": [FIRST.seal_text(bytes(15), 59, 5007)],
            "fragment": fragment(sealed(FIRST.plain(size=900), 5008), 512),
            "oversized": [FIRST.plain(size=1500), IP(len=20) / Raw(bytes(65600))],
            "no_policy": [IP(src="10.1.0.1", dst="10.3.0.1"),
                          sealed(IP(src="10.1.0.1", dst="10.3.0.1"), 5009)],
            "wrong_policy": [sealed(TUNNELS[1].plain(), 5010)],
            "blocked": [IP(src="10.1.0.1", dst="10.2.1.1") / TCP(dport=23),
                        IPv6(src="::1", dst="fd02:1::1") / IPv6ExtHdrDestOpt() / TCP(dport=23),
                        sealed(IP(src="10.1.0.1", dst="10.2.1.1") / ICMP(), 5011)]}
        frames = [bytes(FRAME / packet) for packets in cases.values() for packet in packets]
        frames = [FRAME / good, *frames, FRAME / ARP(), FRAME / sealed(plain, 3988)]
        self.assertEqual(through(frames, "--mtu", "1500", link=ETHERNET),
                         [bytes(FRAME / plain)] * 2)
        self.assertEqual(drops(), {"not_ip": 1} | {cause: len(cases[cause]) for cause in cases})


class Dpdk(unittest.TestCase):
    def test_two_virtual_ports_carry_both_directions(self):
        plains = [tunnel.plain(size=size) for size in range(10, 1300, 100) for tunnel in TUNNELS]
        sealed = [TUNNELS[i % len(TUNNELS)].peer.encrypt(p) for i, p in enumerate(plains)]
        write("inside", [FRAME / packet for packet in plains], ETHERNET)
        write("outside", [FRAME / packet for packet in [plains[0], *sealed]], ETHERNET)
        arguments = "--no-huge -m 128 --no-pci --no-shconf --no-telemetry --log-level=4" + "".join(
            f" --vdev=net_pcap{i},rx_pcap={side},tx_pcap=to_{side}"
            for i, side in enumerate(("inside", "outside")))
        process = subprocess.Popen(
            command("--dpdk", arguments, "--outside-mac", "02:00:00:00:00:99"),
            stderr=subprocess.PIPE, text=True)
        self.addCleanup(process.kill)
        deadline = time.monotonic() + 60
        while process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.1)
            try:
                if len(read("to_inside")) == len(read("to_outside")) == len(plains):
                    break
            except (OSError, Scapy_Exception):  # the files are not whole yet
                continue
        process.send_signal(signal.SIGTERM)
        messages = process.communicate(timeout=20)[1]
        if "this build has no DPDK" in messages:
            self.skipTest(messages)
        self.assertEqual(process.returncode, 0, messages)
        self.assertEqual([frame for frame, _ in read("to_inside")],
                         [bytes(FRAME / plain) for plain in plains])
        frames = [Ether(frame) for frame, _ in read("to_outside")]
        self.assertEqual({frame.dst for frame in frames}, {"02:00:00:00:00:99"})
        self.assertEqual([bytes(TUNNELS[i % len(TUNNELS)].peer.decrypt(frame.payload))
                          for i, frame in enumerate(frames)], [bytes(plain) for plain in plains])
        self.assertEqual(drops(), {"not_esp": 1})


unittest.main(verbosity=2)
