package query

import (
	"strings"

	"tandem/session/risk/verdict"
)

var (
	redisReads = verdict.Words(`get mget getrange strlen exists ttl pttl expiretime type keys scan randomkey dbsize info ping echo time
		lastsave role select auth hello monitor dump object command lolwut help quit exit hget hmget hgetall hkeys hvals hlen hexists hscan
		hstrlen hrandfield lrange llen lindex lpos smembers scard sismember smismember sscan srandmember sinter sunion sdiff zrange zrevrange
		zrangebyscore zrevrangebyscore zrangebylex zcard zcount zscore zmscore zrank zrevrank zscan xrange xrevrange xlen xinfo xread xpending
		getbit bitcount bitpos pfcount geopos geodist geosearch pubsub subscribe psubscribe json.get json.type ft.search ft.info ft._list
		config:get client:list client:info client:getname client:id slowlog:get slowlog:len memory:usage memory:stats memory:doctor
		latency:latest latency:history latency:doctor latency:graph latency:histogram cluster:info cluster:nodes cluster:slots cluster:shards
		cluster:myid cluster:keyslot cluster:replicas acl:whoami acl:users acl:cat acl:log acl:list acl:getuser module:list script:exists
		function:list sentinel:masters sentinel:master sentinel:replicas sentinel:slaves sentinel:sentinels sentinel:ckquorum
		sentinel:get-master-addr-by-name`)
	redisAdds = verdict.Words(`set setex setnx psetex mset msetnx getset append incr incrby incrbyfloat decr decrby hset hmset hsetnx hincrby
		lpush rpush lset linsert sadd zadd zincrby xadd xack pfadd geoadd setbit persist copy publish save bgsave bgrewriteaof
		multi exec discard watch unwatch sort json.set slowlog:reset latency:reset config:resetstat client:setname memory:purge`)
	redisServer = verdict.Words(`config shutdown replicaof slaveof failover cluster acl module debug client sentinel`)
)

// Redis judges one command, given as its words.
func Redis(words []string) verdict.Verdict {
	if len(words) == 0 {
		return verdict.Looks
	}
	name := strings.ToLower(words[0])
	pair := name
	if len(words) > 1 {
		pair += ":" + strings.ToLower(words[1])
	}
	switch {
	case pair == "config:get" && len(words) > 2 && (strings.EqualFold(words[2], "requirepass") || strings.EqualFold(words[2], "masterauth")):
		return verdict.Secret
	case redisReads[name], redisReads[pair]:
		return verdict.Looks
	case redisAdds[name], redisAdds[pair]:
		return verdict.AddsRows
	case redisServer[name]:
		return verdict.DatabaseServer
	case verdict.HasHole(name), strings.HasPrefix(name, "eval"), name == "fcall":
		return verdict.Dynamic
	}
	return verdict.Database
}

// RedisLines judges text that holds a command on each line.
func RedisLines(text string) verdict.Verdict {
	v := verdict.Looks
	for line := range strings.Lines(text) {
		v = v.Worse(Redis(strings.Fields(line)))
	}
	return v
}
