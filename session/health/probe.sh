# Prints a host's figures, in sections that start with "@name". With $brief it prints only what
# costs next to nothing, and leaves alone the mounts that can hang.
export LC_ALL=C PATH="$PATH:/usr/sbin:/sbin"
unset BLOCKSIZE BLOCK_SIZE DF_BLOCK_SIZE
exec 2>/dev/null </dev/null
section() { printf '\n@%s\n' "$1"; }
pause() { sleep 0.25 || sleep 1; }

linux() {
  if [ -z "$brief" ]; then
    section model
    grep -E '^(model name|cpu model|Hardware|Model|cpu)[[:space:]]*:' /proc/cpuinfo || lscpu | grep '^Model name'
    section stat
    grep '^cpu' /proc/stat
    pause
    read -r line </proc/stat && echo "$line"
  fi
  section meminfo
  while read -r line; do
    echo "$line"
    case $line in Cached:*) break ;; esac
  done </proc/meminfo
  section load
  read -r line </proc/loadavg && echo "$line"
  section uptime
  read -r line </proc/uptime && echo "$line"
  section mounts
  # Each mount is asked by a process of its own, so that one that hangs keeps no other from answering.
  # printf's octal escapes have one digit more than the kernel's.
  sed 's/\\/\\0/g' /proc/mounts | {
    n=0
    while read -r source point type _; do
      case $point in
      /) ;;
      /run/media/*) ;;
      /dev | /proc/* | /sys/* | /run/*/* | /var/lib/kubelet/*/* | */containers/*/* | /var/lib/docker/*/*) continue ;;
      *)
        case $type in
        proc | sysfs | devpts | mqueue | hugetlbfs | autofs | nsfs | rpc_pipefs | cgroup* | bpf) continue ;;
        squashfs | iso9660 | udf | erofs | fuse.snapfuse | fuse.lxcfs) continue ;;
        esac
        case ${brief:+$type} in '' | ext? | xfs | btrfs | zfs | f2fs | bcachefs | jfs | vfat) ;; *) continue ;; esac
        ;;
      esac
      n=$((n + 1))
      [ $n -le 100 ] || { echo more; break; }
      printf 'mount %s %s %s\n' $n "$source" "$point"
      {
        case $point in *\\*) point=$(printf %b/ "$point") ;; esac
        stat -f -c "size $n %S %b %f %a %c %d" "$point" || echo "df $n $(df -kP "$point" | sed -n 2p)"
      } &
    done
    echo asked
    wait
  }
}

bsd() {
  if [ -z "$brief" ]; then
    section model
    echo "model: $(sysctl -n machdep.cpu.brand_string || sysctl -n hw.model)"
    section cores
    sysctl -n hw.ncpuonline || sysctl -n hw.ncpu
    section ticks
    sysctl -n kern.cp_time | grep . && pause && sysctl -n kern.cp_time || {
      section top
      top -l 2 -n 0 -s 1 | grep '^CPU usage'
    }
    section boot
    sysctl -n kern.boottime
    section now
    date +%s
  fi
  section memory
  sysctl -n hw.memsize | grep . || sysctl -n hw.physmem64 | grep . || sysctl -n hw.physmem
  section pages
  vm_stat || vmstat -s
  section load
  sysctl -n vm.loadavg
  section df
  echo asked
  # -n takes the figures that the kernel has, and asks no file server.
  df -kin${brief:+l}
}

if [ -r /proc/meminfo ]; then linux; else bsd; fi
