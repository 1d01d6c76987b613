package risk_test

import (
	"testing"

	"tandem/session/risk"
)

func TestEveryFileOfAFolderCountsAsTheFolder(t *testing.T) {
	byClass{
		risk.Fatal: {
			"find /usr -type f | xargs rm", "find /etc -print0 | sudo xargs -0 chmod 600", "ls -d /usr/* | xargs sudo -n rm -r",
			"find /boot -exec sudo rm {} +", "find /lib -type f -exec truncate -s 0 {} +", "setfacl -Rb /usr", "chattr -R +i /etc",
			"rsync -r --delete site/ /usr/", "rm -r /lib/modules", "mv ~ /dev/null", "echo 'rm -r /usr' | at noon",
		},
		risk.Risky: {
			"find /usr -type f | grep old | xargs rm", "find /etc -name '*.bak' | xargs rm", "find /usr -type l -delete",
			"find /etc -type f -exec grep -q stale {} ';' -delete", "find /etc -exec grep -q stale {} ';' -exec rm {} ';'",
			"rsync -a --delete /backup/etc/ /etc/", "find /srv/site | xargs chmod 640", "find /data -nouser -exec chown app {} +",
			"chown -R app ~", "mv /var/www/blog /tmp", "ls /etc | xargs rm", "find old –delete",
		},
		risk.Change: {"find . -type f | xargs chmod 640", "find . -name '*.c' -exec chown me {} +", "mv /srv/notes.txt ."},
		risk.Read:   {"find / -type f | xargs grep -l rm", "find /etc | xargs echo rm"},
	}.check(t, in(atHome))
}

func TestADiskIsKnownUnderAnyProgram(t *testing.T) {
	byClass{
		risk.Fatal:  {"pv -o /dev/vdb image", "sfdisk /dev/vdb < layout", "mkfs.xfs /dev/system/home", "mkexfatfs /dev/vdb1"},
		risk.Risky:  {"sfdisk --append /dev/vdb < layout", "vendor-flash /dev/nvme1n1", "hdparm -I -W 0 /dev/vdb"},
		risk.Change: {"vendor-flash /dev/ttyUSB0"},
		risk.Read:   {"sfdisk -d /dev/vdb", "hdparm /dev/vdb", "pv image | sha1sum"},
	}.check(t, in(atHome))
}

func TestAProgramThatMostlyLooksIsJudgedByItsFlags(t *testing.T) {
	byClass{
		risk.Risky: {
			"ifconfig ens3 -multicast", "mii-tool -r ens3", "quotacheck -um /home", "ovs-vsctl emer-reset", "sar -o /etc/stats 5",
			"powertop --auto-tune", "ntpq -c ':config tos minsane 2'", "wbinfo --change-secret", "rpm -qa --pipe 'rm list'",
			"mapfile -c 1 -C 'rm -r out' < names", "printenv STRIPE_KEY", "etcdctl del status", "ceph osd pool delete info",
			"groupmems -g ops -a kim", "git update-ref HEAD 1a2b3c",
		},
		risk.Change: {"exiv2 rm photo.jpg", "jmap -dump:file=heap 71", "trivy clean --all", "eval \"$(dircolors -b)\""},
		risk.Read: {
			"ifconfig -a", "mii-tool ens3", "ovs-vsctl list-br", "sar -q 1 3", "ntpq -p", "exiv2 photo.jpg", "printenv HOME",
			"chsh --list-shells", "bind -q yank", "mapfile -t names < list", "mktemp -u",
		},
	}.check(t, in(atHome))
}

func TestAnOrderPipedToAServerAsks(t *testing.T) {
	byClass{
		risk.Risky:  {"printf 'flush_all\\r\\n' | nc cache 11211", "echo 'shutdown sessions server a/b' | socat - /run/lb.sock"},
		risk.Change: {"echo stats | nc cache 11211", "echo 'show stat' | socat - /run/lb.sock"},
	}.check(t, in(atHome))
}
